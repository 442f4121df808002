// How the tools write their results and report their failures.

#pragma once

#include "tile/Runtime/Status.h"
#include "tile/Support/MLIR.h"

namespace tile {

/// Replaces the file at `path` by `bytes` at once, or leaves it untouched. The
/// path "-" is the standard output.
runtime::Status writeFile(StringRef path, StringRef bytes);

/// Writes a new file beside `path`, and renames it to that.
std::error_code publishFile(const Twine &path, StringRef bytes,
                            unsigned permissions);

/// Prints a failure to the standard error, and gives the exit code.
int report(const runtime::Status &status);

} // namespace tile
