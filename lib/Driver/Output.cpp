// Atomic output files, and exit codes.

#include "tile/Driver/Output.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/WithColor.h"

namespace tile {

namespace fs = llvm::sys::fs;

/// A stream that is destroyed with an error would end the process.
static std::error_code writeAll(llvm::raw_fd_ostream &os, StringRef bytes) {
  (os << bytes).flush();
  std::error_code error = os.error();
  os.clear_error();
  return error;
}

static std::error_code writeInPlace(StringRef path, StringRef bytes) {
  std::error_code error;
  llvm::raw_fd_ostream os(path, error);
  return error ? error : writeAll(os, bytes);
}

/// LLVM's TempFile would take over the signals of a host process.
std::error_code publishFile(const Twine &path, StringRef bytes,
                            unsigned permissions) {
  int descriptor = 0;
  SmallString<128> temporary;
  // Only the name is a pattern: the path may have percent signs of its own.
  SmallString<16> suffix;
  fs::createUniquePath(".tmp-%%%%%%%%%%", suffix, /*MakeAbsolute=*/false);
  (path + suffix).toVector(temporary);
  if (std::error_code error = fs::openFileForWrite(
          temporary, descriptor, fs::CD_CreateNew, fs::OF_None, permissions))
    return error;
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/false);
  std::error_code error = writeAll(os, bytes),
                  closing = fs::closeFile(descriptor);
  if (error || (error = closing) || (error = fs::rename(temporary, path)))
    std::ignore = fs::remove(temporary);
  return error;
}

/// Unlike llvm::writeToOutput, this keeps links and permissions, and survives a
/// full disk.
static std::error_code replace(StringRef path, StringRef bytes) {
  SmallString<128> target;
  if (fs::real_path(path, target))
    target = path;
  llvm::ErrorOr<fs::perms> old = fs::getPermissions(target);
  return publishFile(target, bytes, old ? *old : fs::all_read | fs::all_write);
}

runtime::Status writeFile(StringRef path, StringRef bytes) {
  bool isStream =
      path == "-" || (fs::exists(path) && !fs::is_regular_file(path));
  if (std::error_code error = (isStream ? writeInPlace : replace)(path, bytes))
    return runtime::Status::error("cannot write '", path.str(),
                                  "': ", error.message());
  return runtime::Status::success();
}

int report(const runtime::Status &status) {
  if (status.succeeded())
    return EXIT_SUCCESS;
  // A diagnostic starts with its location, and has the label after that.
  StringRef message = status.getMessage();
  (message.contains(": error: ") ? llvm::errs() : llvm::WithColor::error())
      << message << '\n';
  return EXIT_FAILURE;
}

} // namespace tile
