// Errors and arguments in C: checks what C's types cannot.

#include "tile/Runtime/CInterface.h"

#include <vector>

using namespace tile::runtime;

struct TileError {
  std::string message;
};

TileError *tile::runtime::wrap(const Status &status) {
  return status.failed() ? new TileError{std::string(status.getMessage())}
                         : nullptr;
}

Status tile::runtime::require(const void *pointer, const char *name) {
  return pointer ? Status::success() : Status::error("'", name, "' is NULL");
}

static Result<Argument> convert(const TileArgument &argument) {
  if (unsigned(argument.type) >= NumElementTypes)
    return Status::error("unknown element type ", argument.type);
  auto type = ElementType(argument.type);
  if (argument.rank == TILE_SCALAR_RANK) {
    TILE_RETURN_IF_FAILED(require(argument.data, "data"));
    return Argument(Scalar::load(type, argument.data));
  }
  if (unsigned(argument.rank) > MaxRank)
    return Status::error("expected a rank from 0 to ", MaxRank, ", found ",
                         argument.rank);
  if (argument.rank > 0)
    TILE_RETURN_IF_FAILED(require(argument.sizes, "sizes"));
  std::span<const int64_t> sizes(argument.sizes, argument.rank);
  View view = argument.strides ? View::strided(type, argument.data, sizes,
                                               {argument.strides, sizes.size()})
                               : View::contiguous(type, argument.data, sizes);
  view.isReadOnly = argument.isReadOnly;
  return Argument(view);
}

Result<Arguments> tile::runtime::unwrap(const TileArgument *arguments,
                                        size_t count) {
  if (count > 0)
    TILE_RETURN_IF_FAILED(require(arguments, "arguments"));
  // Kept between calls, so that a warm launch allocates nothing.
  thread_local std::vector<Argument> converted;
  converted.clear();
  for (size_t position = 0; position < count; ++position) {
    Result<Argument> argument = convert(arguments[position]);
    if (argument.failed())
      return Status::error("argument ", position, ": ", argument.getMessage());
    converted.push_back(*argument);
  }
  return Arguments(converted);
}

const char *tileErrorGetMessage(const TileError *error) {
  return error ? error->message.c_str() : "";
}

void tileErrorDestroy(TileError *error) { delete error; }

TileElementType tileLookupElementType(const char *name) {
  std::optional<ElementType> type = lookupElementType(name ? name : "");
  return type ? TileElementType(*type) : -1;
}
