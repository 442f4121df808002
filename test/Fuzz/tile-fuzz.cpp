// Feeds libFuzzer's bytes to the parsers and verifiers. They may refuse an
// input but must not crash, and what they accept must print as text that
// reads back as the same.

#include "tile/Driver/Loader.h"

#include "llvm/Support/ErrorHandling.h"

using namespace tile;

/// The module in `bytes`, in its custom form.
static Result<std::string> reprint(StringRef bytes) {
  Source source;
  TILE_RETURN_IF_FAILED(source.readMemory(bytes, "input"));
  Result<OwningOpRef<ModuleOp>> module = source.parse();
  TILE_RETURN_IF_FAILED(module.getStatus());
  std::string text;
  llvm::raw_string_ostream os(text);
  (*module)->print(os);
  return text;
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  Result<std::string> first = reprint(StringRef(data, size));
  if (first.failed())
    return 0;
  Result<std::string> second = reprint(*first);
  if (second.failed())
    llvm::report_fatal_error(Twine("printed IR does not read back: ") +
                             second.getMessage());
  if (*first != *second)
    llvm::report_fatal_error(Twine("printed IR reads back as:\n") + *second);
  return 0;
}
