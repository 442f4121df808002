// A file is a checksum, and then an encoded StoredVariant.

#include "DiskCache.h"

#include "tile/Driver/Output.h"
#include "tile/Driver/Program.h"
#include "tile/Runtime/Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <link.h>
#include <unistd.h>
#include <utime.h>

namespace tile {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

constexpr unsigned NumShards = 64;
constexpr size_t HashBytes = 16;
/// What a file takes at least.
constexpr uint64_t BlockBytes = 4096;
/// Marks the files that pruning may remove, whatever else the folder holds.
constexpr StringLiteral Mark = "variant-";

std::string getDefaultCacheFolder() {
  if (const char *named = std::getenv("TILE_CACHE_DIR"))
    return named;
  SmallString<128> folder;
  return path::cache_directory(folder) ? (folder + "/tile").str() : "";
}

/// The hash that the linker made of this library; empty if it made none.
static StringRef findBuildId() {
  StringRef id;
  dl_iterate_phdr(
      [](dl_phdr_info *object, size_t, void *result) {
        ArrayRef segments(object->dlpi_phdr, object->dlpi_phnum);
        auto own =
            reinterpret_cast<uintptr_t>(&findBuildId) - object->dlpi_addr;
        if (llvm::none_of(segments, [&](const auto &segment) {
              return segment.p_type == PT_LOAD &&
                     own - segment.p_vaddr < segment.p_memsz;
            }))
          return 0;
        for (const auto &segment : segments)
          for (size_t at = 0;
               segment.p_type == PT_NOTE && at < segment.p_memsz;) {
            const auto *note = std::bit_cast<const ElfW(Nhdr) *>(
                object->dlpi_addr + segment.p_vaddr + at);
            size_t start =
                llvm::alignTo(sizeof(*note) + note->n_namesz, segment.p_align);
            if (note->n_type == NT_GNU_BUILD_ID)
              *static_cast<StringRef *>(result) = {
                  reinterpret_cast<const char *>(note) + start, note->n_descsz};
            at += llvm::alignTo(start + note->n_descsz, segment.p_align);
          }
        return 1;
      },
      &id);
  return id;
}

static std::string hash(ArrayRef<StringRef> parts) {
  llvm::BLAKE3 hasher;
  for (StringRef part : parts) {
    hasher.update(std::to_string(part.size()) + ":");
    hasher.update(part);
  }
  return llvm::toHex(hasher.final<HashBytes>(), /*LowerCase=*/true);
}

DiskCache::DiskCache(StringRef folder, uint64_t maxBytes,
                     ArrayRef<StringRef> key)
    : shardBytes(maxBytes / NumShards) {
  static const StringRef build = findBuildId();
  if (folder.empty() || build.empty())
    return;
  std::string name = hash({build, hash(key)});
  shard =
      (folder + "/" + Twine(llvm::hexFromNibbles(name[0], name[1]) % NumShards))
          .str();
  prefix = (Mark + name + "-").str();
}

/// The paths in `folder` whose names start with `prefix`, in order.
static std::vector<std::string> list(StringRef folder, StringRef prefix) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; !error && file != end;
       file.increment(error))
    if (path::filename(file->path()).starts_with(prefix))
      paths.push_back(file->path());
  llvm::sort(paths);
  return paths;
}

std::optional<StoredVariant> DiskCache::read(StringRef file) const {
  // The code will run, so it must not be another user's.
  fs::file_status status;
  if (fs::status(file, status) || !fs::is_regular_file(status) ||
      status.getSize() > shardBytes ||
      (status.getUser() != geteuid() && status.getUser() != 0))
    return std::nullopt;
  // Not mapped, as a mapped file that shrinks would end the process.
  auto buffer = llvm::MemoryBuffer::getFile(file, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/true,
                                            /*IsVolatile=*/true);
  if (!buffer)
    return std::nullopt;
  StringRef bytes = (*buffer)->getBuffer(), body = bytes.substr(2 * HashBytes);
  if (!bytes.starts_with(hash({path::filename(file), body})))
    return std::nullopt;
  return runtime::decode<StoredVariant>(body);
}

std::optional<StoredVariant>
DiskCache::find(function_ref<bool(const StoredVariant &)> wanted) const {
  if (!shard.empty())
    for (const std::string &file : list(shard, prefix))
      if (std::optional<StoredVariant> variant = read(file);
          variant && wanted(*variant)) {
        utime(file.c_str(), nullptr);
        return variant;
      }
  return std::nullopt;
}

void DiskCache::store(const StoredVariant &variant) const {
  if (shard.empty())
    return;
  std::string name = prefix + hash({runtime::encode(variant.plan.signature),
                                    variant.example ? "" : "general"});
  std::string body = runtime::encode(variant),
              bytes = hash({name, body}) + body;
  if (bytes.size() <= shardBytes &&
      !fs::create_directories(shard, /*IgnoreExisting=*/true, fs::owner_all) &&
      !publishFile(shard + "/" + name, bytes, fs::owner_read | fs::owner_write))
    prune();
}

void DiskCache::prune() const {
  std::vector<std::tuple<llvm::sys::TimePoint<>, uint64_t, std::string>> files;
  for (std::string &file : list(shard, Mark))
    if (fs::file_status status; !fs::status(file, status))
      files.emplace_back(status.getLastModificationTime(),
                         llvm::alignTo(status.getSize(), BlockBytes),
                         std::move(file));
  llvm::sort(files, std::greater());
  uint64_t total = 0;
  for (const auto &[time, bytes, file] : files)
    if ((total += bytes) > shardBytes)
      std::ignore = fs::remove(file); // Another process may have been faster.
}

} // namespace tile
