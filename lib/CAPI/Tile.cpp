// The C interface: checks what C's types cannot, and calls Program.

#include "tile-c/Tile.h"

#include "tile/Driver/Program.h"
#include "tile/Runtime/CInterface.h"

#include "llvm/ADT/StringSwitch.h"

using namespace tile;
using namespace tile::runtime;

struct TileBuffer {
  std::string bytes;
};

/// Calls `action` on the program and the converted arguments.
static Status call(TileProgram *program, const TileArgument *arguments,
                   size_t count,
                   function_ref<Status(Program &, Arguments)> action) {
  TILE_RETURN_IF_FAILED(require(program, "program"));
  Result<Arguments> converted = unwrap(arguments, count);
  TILE_RETURN_IF_FAILED(converted.getStatus());
  return action(*reinterpret_cast<Program *>(program), *converted);
}

static Result<Target> getTarget(const char *name) {
  return name ? lookupTarget(name) : ProgramOptions().target;
}

static Status create(const void *bytes, size_t size,
                     const TileProgramOptions &options, TileProgram **program) {
  TILE_RETURN_IF_FAILED(require(program, "program"));
  if (size > 0)
    TILE_RETURN_IF_FAILED(require(bytes, "source"));
  Result<Target> target = getTarget(options.target);
  TILE_RETURN_IF_FAILED(target.getStatus());
  auto source = std::make_unique<Source>();
  TILE_RETURN_IF_FAILED(
      source->readMemory({static_cast<const char *>(bytes), size},
                         options.name ? options.name : "<source>"));
  auto created = Program::create(
      std::move(source), {*target, StringRef(options.arch).str(),
                          StringRef(options.pipeline).str(), options.isGeneral,
                          StringRef(options.cacheFolder).str()});
  TILE_RETURN_IF_FAILED(created.getStatus());
  *program = reinterpret_cast<TileProgram *>(created->release());
  return Status::success();
}

static Result<ptx::Format> lookupFormat(StringRef name) {
  if (auto format = llvm::StringSwitch<std::optional<ptx::Format>>(name)
                        .Case("ptx", ptx::Format::PTX)
                        .Case("cubin", ptx::Format::Cubin)
                        .Case("llvmir", ptx::Format::LLVMIR)
                        .Default(std::nullopt))
    return *format;
  return Status::error("unknown format '", name.str(),
                       "'; expected 'ptx', 'cubin' or 'llvmir'");
}

TileError *tileCheckTarget(const char *name) {
  Result<Target> target = getTarget(name);
  return wrap(target.failed() ? target.getStatus() : checkAvailable(*target));
}

TileError *tileProgramCreate(const void *source, size_t size,
                             const TileProgramOptions *options,
                             TileProgram **program) {
  return wrap(
      create(source, size, options ? *options : TileProgramOptions(), program));
}

void tileProgramDestroy(TileProgram *program) {
  delete reinterpret_cast<Program *>(program);
}

TileError *tileProgramCompile(TileProgram *program, const char *entry,
                              const TileArgument *arguments, size_t count) {
  return wrap(call(program, arguments, count, [&](Program &it, Arguments on) {
    return it.compile(entry, on);
  }));
}

TileError *tileProgramLaunch(TileProgram *program, const char *entry,
                             const TileArgument *arguments, size_t count,
                             void *stream) {
  return wrap(call(program, arguments, count, [&](Program &it, Arguments on) {
    return it.launch(entry, on, stream);
  }));
}

TileError *tileProgramSynchronize(TileProgram *program, void *stream) {
  return wrap(call(program, nullptr, 0, [&](Program &it, Arguments) {
    return it.synchronize(stream);
  }));
}

TileError *tileProgramRun(TileProgram *program, const char *entry,
                          const TileArgument *arguments, size_t count) {
  return wrap(call(program, arguments, count, [&](Program &it, Arguments on) {
    return it.run(entry, on);
  }));
}

const void *tileBufferGetData(const TileBuffer *buffer) {
  return buffer ? buffer->bytes.data() : nullptr;
}

size_t tileBufferGetSize(const TileBuffer *buffer) {
  return buffer ? buffer->bytes.size() : 0;
}

void tileBufferDestroy(TileBuffer *buffer) { delete buffer; }

TileError *tileProgramBuildLibrary(TileProgram *program, const char *path) {
  return wrap(call(program, nullptr, 0, [&](Program &it, Arguments) {
    TILE_RETURN_IF_FAILED(require(path, "path"));
    return it.buildLibrary(path);
  }));
}

TileError *tileProgramTranslate(TileProgram *program, const char *format,
                                const char *entry, const TileArgument *examples,
                                size_t count, TileBuffer **output) {
  return wrap(call(program, examples, count, [&](Program &it, Arguments on) {
    TILE_RETURN_IF_FAILED(require(output, "output"));
    Result<ptx::Format> to = lookupFormat(format);
    TILE_RETURN_IF_FAILED(to.getStatus());
    Result<std::string> code =
        examples ? it.translate(*to, entry, on) : it.translate(*to);
    TILE_RETURN_IF_FAILED(code.getStatus());
    *output = new TileBuffer{std::move(*code)};
    return Status::success();
  }));
}
