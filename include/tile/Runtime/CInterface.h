// What the C functions of libTile and of ahead-of-time libraries share.

#pragma once

#include "tile-c/Runtime.h"
#include "tile/Runtime/Argument.h"
#include "tile/Runtime/Status.h"

namespace tile::runtime {

/// Null for success.
TileError *wrap(const Status &status);

/// Fails if the parameter `name` is null.
Status require(const void *pointer, const char *name);

/// The result lasts until this thread's next call.
Result<Arguments> unwrap(const TileArgument *arguments, size_t count);

} // namespace tile::runtime
