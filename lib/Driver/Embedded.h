// The files that go into every ahead-of-time library. They are part of libTile,
// so that they always match it.

#pragma once

#include <string_view>

namespace tile {

/// The text of tile-c/Runtime.h.
std::string_view getRuntimeHeader();

/// The objects of lib/Runtime, as a static library.
std::string_view getRuntimeArchive();

} // namespace tile
