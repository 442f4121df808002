// Random arguments that satisfy a signature: sizes, then layouts, then
// contents.

#include "SymbolSearch.h"

#include "tile/Check/Check.h"

namespace tile {

using runtime::Parameter;
using runtime::Result;
using runtime::Status;
using runtime::View;
using Source = runtime::Symbol::Source;

/// Sizes shrink, where the facts allow, until no argument has more elements
/// than this, and their product, which stands for the work, is no more than
/// that.
constexpr double PreferredElements = 1 << 16, PreferredWork = 1 << 20;
/// Facts that demand more memory for one argument are refused.
constexpr double MaxElements = 1 << 24;
/// Nothing tells how far a kernel goes from a pointer.
constexpr int64_t PointerElements = 1 << 12;

namespace {
enum class SizeKind : uint8_t { Small, Blocks, Long, Tiny };

/// One attempt to find sizes and layouts.
class Generator {
public:
  Generator(const runtime::Signature &signature, Random &random)
      : signature(signature), random(random), search(signature.symbols.size()),
        free(signature.symbols.size()) {
    for (const runtime::Condition &condition : signature.conditions)
      search.require(condition.formula, 0);
  }

  /// No axis that may vary gets a size under `leastSize`.
  bool chooseSizes(SizeKind kind, int64_t leastSize,
                   const llvm::StringMap<int64_t> &fixed) {
    for (auto [slot, symbol] : llvm::enumerate(signature.symbols)) {
      if (symbol.source != Source::Size && symbol.source != Source::Value)
        continue;
      auto given = fixed.find(symbol.name);
      free[slot] = given == fixed.end();
      search.set(slot, free[slot] ? random.between(1, 7) : given->second);
    }
    llvm::SmallBitVector used(free.size());
    for (const Parameter &parameter : signature.parameters)
      for (const runtime::AxisSize &size : parameter.sizes) {
        bool mayVary = false;
        for (unsigned slot : free.set_bits())
          if (size.formula.uses(slot))
            mayVary = used[slot] = true;
        search.require(size.formula, mayVary ? leastSize : 0);
      }
    llvm::append_range(sizeSlots, used.set_bits());

    drawSizes(kind);
    if (!search.repair(free, random))
      return false;
    while (isCostly())
      if (!shrink()) {
        // Sizes that are tied together cannot shrink one at a time.
        drawSizes(SizeKind::Tiny);
        return search.repair(free, random);
      }
    return true;
  }

  /// A view whose `data` gives only the alignment.
  std::optional<View> chooseLayout(unsigned argument, bool isPlain) {
    constexpr int MaxTries = 32;
    SymbolSearch before = search;
    for (int tries : llvm::seq(MaxTries)) {
      // The facts of a variant mostly ask for the plain layout.
      bool isPlainTry = tries == 1 || (tries == 0 && isPlain);
      if (std::optional<View> view =
              tryLayout(argument, isPlainTry, tries >= MaxTries / 2))
        return view;
      search = before;
    }
    return std::nullopt;
  }

  /// The slot of a symbol that an argument gives.
  std::optional<unsigned> findSlot(Source source, unsigned argument,
                                   unsigned axis = 0) const {
    for (auto [slot, symbol] : llvm::enumerate(signature.symbols))
      if (symbol.source == source && symbol.argument == argument &&
          symbol.axis == axis)
        return slot;
    return std::nullopt;
  }

  int64_t getValue(unsigned slot) const { return search.getValues()[slot]; }

private:
  void drawSizes(SizeKind kind) {
    if (sizeSlots.empty())
      return;
    size_t count = sizeSlots.size();
    unsigned longSlot = sizeSlots[random.next() % count];
    auto draw = [&](unsigned slot) -> int64_t {
      switch (kind) {
      case SizeKind::Small:
        return random.between(3, 13) | 1;
      case SizeKind::Blocks:
        return (count == 1 ? random.between(1100, 2500)
                           : random.between(130, 300)) |
               1;
      case SizeKind::Long:
        if (slot != longSlot)
          return random.between(2, 3);
        // Among many sizes, the short ones are padded to whole blocks.
        return (count <= 2 ? random.between(4200, 20000)
                           : random.between(300, 600)) |
               1;
      case SizeKind::Tiny:
        return random.between(1, 2);
      }
      llvm_unreachable("unknown kind of sizes");
    };
    for (unsigned slot : sizeSlots)
      search.set(slot, draw(slot));
  }

  SmallVector<int64_t> getSizes(const Parameter &parameter) const {
    if (parameter.isPointer)
      return {PointerElements};
    return llvm::map_to_vector(
        parameter.sizes, [&](const runtime::AxisSize &size) {
          return size.formula.evaluate(search.getValues());
        });
  }

  bool isCostly() const {
    double work = 1;
    for (unsigned slot : sizeSlots)
      work *= double(getValue(slot));
    return work > PreferredWork ||
           llvm::any_of(signature.parameters, [&](const Parameter &parameter) {
             return llvm::product_of(getSizes(parameter), 1.0) >
                    PreferredElements;
           });
  }

  /// Lowers the greatest size that the facts let go lower.
  bool shrink() {
    llvm::sort(sizeSlots, [&](unsigned a, unsigned b) {
      return std::pair(getValue(a), a) > std::pair(getValue(b), b);
    });
    return llvm::any_of(sizeSlots, [&](unsigned slot) {
      int64_t size = getValue(slot);
      return size > 1 &&
             search.settle(slot, std::min((size * 3 / 4) | 1, size - 1), -1);
    });
  }

  /// `mayOverlap` lets a stride be less than the axes inside it take.
  std::optional<View> tryLayout(unsigned argument, bool isPlain,
                                bool mayOverlap) {
    const Parameter &parameter = signature.parameters[argument];
    View view = View::contiguous(parameter.type, nullptr, getSizes(parameter));
    auto sometimes = [&](unsigned count) {
      return !isPlain && !parameter.isPointer && random.oneIn(count);
    };
    auto order = llvm::to_vector(llvm::reverse(llvm::seq(view.rank)));
    if (sometimes(3))
      llvm::shuffle(order.begin(), order.end(), [&] { return random.next(); });

    int64_t span = 1;
    for (unsigned axis : order) {
      int64_t stride = span + (sometimes(3) ? random.between(1, 3) : 0);
      stride *= sometimes(8) ? -1 : 1;
      if (std::optional<unsigned> slot =
              findSlot(Source::Stride, argument, axis)) {
        search.set(*slot, stride);
        if (!search.isSatisfied() && !search.settle(*slot, span, 1) &&
            !(mayOverlap && search.settle(*slot, span, -1)))
          return std::nullopt;
        stride = getValue(*slot);
      }
      view.strides[axis] = stride;
      // Past this, allocation fails anyway.
      constexpr int64_t MaxSpan = int64_t(1) << 60;
      span = int64_t(std::min<__int128>(
          std::max<__int128>(span,
                             __int128(std::abs(stride)) * view.sizes[axis]),
          MaxSpan));
    }

    // Allocation keeps the low bits. The high ones stand for distinct memory.
    int64_t address = int64_t(argument + 1) << 32;
    address += sometimes(2) ? random.between(1, 7) * getByteSize(view.type) : 0;
    if (std::optional<unsigned> slot = findSlot(Source::Address, argument)) {
      if (!search.settle(*slot, address, 1))
        return std::nullopt;
      address = getValue(*slot);
    }
    view.data =
        reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
    return view;
  }

  const runtime::Signature &signature;
  Random &random;
  SymbolSearch search;
  /// The sizes and index scalars that the caller left open; those in shapes.
  llvm::SmallBitVector free;
  SmallVector<unsigned> sizeSlots;
};
} // namespace

void fillRandomly(const View &view, uint64_t seed) {
  Random random(seed);
  NumberFormat format = getFormat(view.type);
  bool hasSign = format.isFloat()
                     ? APFloat::semanticsHasSignedRepr(*format.semantics)
                     : format.isSigned();
  forEachElement(view, [&](ArrayRef<int64_t>, runtime::Place element) {
    double value =
        hasSign ? random.signedUnit() : std::abs(random.signedUnit());
    Bits bits = format.isFloat() ? fromDouble(2 * value, format)
                : format.kind == NumberFormat::Bool
                    ? value < 0.5
                    : fromInteger(int64_t(100 * value), format);
    element.store(bits);
    return true;
  });
}

/// Small and positive, so that it serves as an epsilon, a scale or a count.
static runtime::Scalar makeScalar(runtime::ElementType type, Random &random) {
  NumberFormat format = getFormat(type);
  int64_t count = random.between(1, 7);
  Bits bits =
      format.isFloat()
          ? fromDouble(double(count) / (format.width < 16 ? 2 : 64), format)
      : format.kind == NumberFormat::Bool ? count % 2
                                          : fromInteger(count, format);
  return runtime::Scalar::load(type, &bits);
}

/// Allocates and fills the arguments, once `generator` has chosen sizes.
static Result<HostArguments> build(const runtime::Signature &signature,
                                   Generator &generator, Random &random,
                                   bool isPlain, bool mayBeLarge) {
  HostArguments arguments;
  for (auto [position, parameter] : llvm::enumerate(signature.parameters)) {
    if (parameter.kind == Parameter::Kind::Scalar) {
      std::optional<unsigned> slot =
          generator.findSlot(Source::Value, position);
      arguments.append(slot ? runtime::Scalar::index(generator.getValue(*slot))
                            : makeScalar(parameter.type, random));
      continue;
    }
    std::optional<View> layout = generator.chooseLayout(position, isPlain);
    if (!layout)
      return Status::error("found no layout of '", parameter.name,
                           "' that satisfies the conditions");
    double elements = 1;
    for (unsigned axis : llvm::seq(layout->rank))
      elements += double(layout->sizes[axis] - 1) *
                  std::abs(double(layout->strides[axis]));
    elements = std::max(
        elements, llvm::product_of(
                      ArrayRef(layout->sizes).take_front(layout->rank), 1.0));
    if (elements > MaxElements && !layout->empty() && !mayBeLarge)
      return Status::error("'", parameter.name, "' would span more than ",
                           int64_t(MaxElements), " elements");
    Result<View> view = arguments.allocate(*layout);
    TILE_RETURN_IF_FAILED(view.getStatus());
    fillRandomly(*view, random.next());
  }
  runtime::Slots slots;
  TILE_RETURN_IF_FAILED(signature.bind(arguments.get(), slots));
  return arguments;
}

Result<HostArguments> generateArguments(const runtime::Signature &signature,
                                        uint64_t seed,
                                        const llvm::StringMap<int64_t> &fixed) {
  for (StringRef name : fixed.keys())
    if (llvm::none_of(signature.symbols, [&](const runtime::Symbol &symbol) {
          return symbol.name == name && (symbol.source == Source::Size ||
                                         symbol.source == Source::Value);
        }))
      return Status::error("there is no size or index argument named '",
                           name.str(), "'");

  auto kind = SizeKind(seed % NumSizeKinds);
  Random random(seed);
  Status problem = Status::error("found no sizes that satisfy the conditions");
  // An axis of one element, or of none, hides mistakes: it is the last resort.
  for (int64_t leastSize : {2, 2, 1, 1, 1, 1, 1, 1, 0, 0}) {
    Generator generator(signature, random);
    if (!generator.chooseSizes(
            kind, std::min<int64_t>(leastSize, kind == SizeKind::Tiny ? 1 : 2),
            fixed))
      continue;
    Result<HostArguments> arguments =
        build(signature, generator, random, seed == 0, !fixed.empty());
    if (arguments.succeeded())
      return arguments;
    problem = arguments.getStatus();
  }
  return Status::error("cannot generate arguments: ", problem.getMessage());
}

} // namespace tile
