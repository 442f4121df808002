// The C header of an ahead-of-time library.

#pragma once

#include "tile/Runtime/Library.h"
#include "tile/Support/MLIR.h"

namespace tile {

/// The name of the TileLibrary of the library `name`.
std::string getLibrarySymbol(StringRef name);

/// `name` is a C identifier.
std::string writeLibraryHeader(const runtime::LibraryPlan &plan,
                               StringRef name);

} // namespace tile
