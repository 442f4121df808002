// Each entry is an inline function that packs its arguments for the runtime.

#include "LibraryHeader.h"

#include "Embedded.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace tile {

using namespace runtime;

std::string getLibrarySymbol(StringRef name) {
  return ("tile_library_" + name).str();
}

static std::string getEnumerator(ElementType type) {
  return "TILE_" + StringRef(getName(type)).upper();
}

/// Empty if C has no such type.
static std::string getCType(ElementType type) {
  using enum ElementType;
  if (type == I1 || type == F32 || type == F64)
    return type == I1 ? "bool" : type == F32 ? "float" : "double";
  StringRef name = getName(type);
  bool isUnsigned = name.starts_with("u");
  if ((!isUnsigned && !name.starts_with("i")) || getBitWidth(type) > 64)
    return "";
  return (isUnsigned ? "uint" : "int") + std::to_string(getBitWidth(type)) +
         "_t";
}

/// A line of comment. An entry's name may be any text, so it must not come
/// last, where a backslash would join the next line.
static void printComment(raw_ostream &os, const Twine &text) {
  os << "// ";
  llvm::printEscapedString(text.str(), os);
  os << '\n';
}

/// Such as `x: view<f32[M, N]>, written`.
static std::string describe(const Parameter &parameter) {
  std::string type(getName(parameter.type));
  if (parameter.getRank() > 0)
    type += "[" +
            llvm::join(llvm::map_range(parameter.sizes,
                                       [](const AxisSize &size) -> StringRef {
                                         return size.text;
                                       }),
                       ", ") +
            "]";
  if (parameter.kind == Parameter::Kind::View)
    type = (parameter.isPointer ? "ptr<" : "view<") + type + ">";
  return parameter.name + ": " + type +
         (parameter.isWritten ? ", written" : "");
}

static void printEntry(raw_ostream &os, const LibraryPlan &plan, size_t number,
                       StringRef function, StringRef symbol) {
  const EntryPlan &entry = plan.entries[number];
  // Kernels of one name may differ in their types.
  SmallVector<const Signature *> forms;
  if (entry.host)
    forms.push_back(&entry.signature);
  else
    for (unsigned kernel : entry.callees.front())
      forms.push_back(&plan.kernels[kernel]);
  os << '\n';
  for (const Signature *form : forms) {
    printComment(os,
                 "'" + entry.name + "', entry " + Twine(number) + ", takes:");
    for (const Parameter &parameter : form->parameters)
      printComment(os, "  " + describe(parameter));
    for (const Condition &condition : form->conditions)
      printComment(os, "  where " + condition.text);
  }

  std::string parameters, arguments;
  for (auto [position, parameter] :
       llvm::enumerate(entry.signature.parameters)) {
    bool isScalar =
        llvm::all_of(forms, [&, at = position,
                             type = parameter.type](const Signature *form) {
          return at < form->parameters.size() &&
                 form->parameters[at].type == type &&
                 form->parameters[at].kind == Parameter::Kind::Scalar;
        });
    // The prefix keeps clear of keywords and macros.
    std::string type = isScalar ? getCType(parameter.type) : "",
                name = "arg_" + parameter.name;
    parameters += (type.empty() ? "TileArgument" : type) + " " + name + ", ";
    arguments += "\n      " +
                 (type.empty() ? name
                               : "{" + getEnumerator(parameter.type) +
                                     ", TILE_SCALAR_RANK, &" + name +
                                     ", NULL, NULL, true}") +
                 ",";
  }
  size_t count = entry.signature.parameters.size();
  os << "static inline TileError *" << function << '(' << parameters
     << "void *stream) {\n";
  if (count > 0)
    os << "  const TileArgument arguments[] = {" << arguments << "\n  };\n";
  os << "  return tileLibraryLaunch(&" << symbol << ", " << number << ", "
     << (count > 0 ? "arguments, " : "NULL, ") << count << ", stream);\n}\n";
}

std::string writeLibraryHeader(const LibraryPlan &plan, StringRef name) {
  std::string text, symbol = getLibrarySymbol(name);
  llvm::raw_string_ostream os(text);
  os << "// Kernels that Tile has compiled for a "
     << (plan.images.empty() ? "CPU" : "GPU") << ". Link with -l" << name
     << " -lstdc++ -lm.\n\n"
     << "#ifndef " << symbol << "_h\n#define " << symbol << "_h\n\n"
     << getRuntimeHeader()
     << "\n#ifndef TILE_ELEMENT_TYPES\n#define TILE_ELEMENT_TYPES\nenum {\n";
  for (unsigned type : llvm::seq(NumElementTypes))
    os << "  " << getEnumerator(ElementType(type)) << ",\n";
  os << "};\n#endif\n\n#ifdef __cplusplus\nextern "
        "\"C\"\n#else\nextern\n#endif\nTileLibrary "
     << symbol << ";\n\n"
     << "// Waits for the launches on `stream`, and returns an assert that has "
        "failed.\n"
     << "static inline TileError *" << name << "_synchronize(void *stream) {\n"
     << "  return tileLibrarySynchronize(&" << symbol << ", stream);\n}\n";

  llvm::StringSet<> taken = {"synchronize"};
  for (auto [number, entry] : llvm::enumerate(plan.entries)) {
    std::string stem = entry.name;
    std::ranges::replace_if(stem, std::not_fn(llvm::isAlnum), '_');
    while (!taken.insert(stem).second)
      stem += "_" + std::to_string(number);
    printEntry(os, plan, number, (name + "_" + stem).str(), symbol);
  }
  os << "\n#endif\n";
  return text;
}

} // namespace tile
