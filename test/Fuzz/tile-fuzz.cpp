// Feeds libFuzzer's bytes to the parsers and verifiers. They may refuse an
// input but must not crash, and what they accept must print as text that
// reads back as the same.

#include "tile/Driver/Loader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ErrorHandling.h"

#include <random>

using namespace tile;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t limit);

static Result<std::string> reprint(StringRef bytes, bool isGeneric = false) {
  Source source;
  TILE_RETURN_IF_FAILED(source.readMemory(bytes, "input"));
  Result<OwningOpRef<ModuleOp>> module = source.parse();
  TILE_RETURN_IF_FAILED(module.getStatus());
  std::string text;
  llvm::raw_string_ostream os(text);
  (*module)->print(os, OpPrintingFlags().printGenericOpForm(isGeneric));
  return text;
}

/// Words and single other characters.
static SmallVector<StringRef> tokenize(StringRef text) {
  auto isWord = [](char c) {
    return llvm::isAlnum(c) || StringRef("%@#!_.").contains(c);
  };
  SmallVector<StringRef> tokens;
  while (!text.empty()) {
    size_t size = std::max<size_t>(text.take_while(isWord).size(), 1);
    tokens.push_back(text.take_front(size));
    text = text.drop_front(size);
  }
  return tokens;
}

/// A change that often leaves the syntax whole, and so reaches a verifier.
static std::string changeTokens(StringRef text, std::minstd_rand &random) {
  constexpr std::array Numbers = {
      "0",  "1",          "-1",         "3",
      "64", "2147483648", "4294967296", "9223372036854775807"};
  constexpr std::array Types = {"i1",  "i4",  "u8",    "i64",    "i128",
                                "f16", "f64", "index", "f32[2]", "ptr<f32>"};
  SmallVector<StringRef> tokens = tokenize(text);
  auto pick = [&](auto &list) -> auto & {
    return list[random() % list.size()];
  };
  auto isAlike = [](StringRef a, StringRef b) {
    return a != b &&
           (a[0] == b[0] || (llvm::isAlpha(a[0]) && llvm::isAlpha(b[0])));
  };
  for (int attempt = 0; attempt < 1000 && !tokens.empty(); ++attempt) {
    StringRef &token = pick(tokens), other = pick(tokens);
    if (llvm::isDigit(token[0])) {
      token = pick(Numbers);
    } else if (token == "f32" || token == "i32") {
      token = pick(Types);
    } else if (token == "," || token == "\n") {
      // Drops an item of a list, or a line.
      StringRef *end =
          std::find_if(&token + 1, tokens.end(), [&](StringRef one) {
            return one == token ||
                   (token == "," && StringRef(")]}>").contains(one));
          });
      tokens.erase(&token, end);
    } else if (isAlike(token, other)) {
      token = other;
    } else {
      continue;
    }
    break;
  }
  return llvm::join(tokens, "");
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t limit,
                                          unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 4 == 0)
    return LLVMFuzzerMutate(data, size, limit);
  std::string text(data, size);
  // The generic form can say what no custom parser would build.
  if (random() % 8 == 0)
    if (Result<std::string> generic = reprint(text, true); generic.succeeded())
      text = *generic;
  return changeTokens(text, random).copy(data, limit);
}

// NOLINTNEXTLINE(readability-identifier-naming)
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
