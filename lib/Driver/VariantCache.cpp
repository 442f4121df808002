// Finds a variant by its guard, or compiles one from the arguments at hand.

#include "VariantCache.h"

#include <cmath>

namespace tile {

using namespace runtime;

Specialization VariantCache::specializeFor(Arguments arguments) const {
  if (isGeneral)
    return {kernel, std::nullopt};
  Slots slots;
  signature.admits(arguments, slots);

  // Of an address only its alignment and its equals may shape the code.
  SmallVector<int64_t> addresses;
  auto normalize = [&](int64_t address) {
    if (!llvm::is_contained(addresses, address))
      addresses.push_back(address);
    int64_t group = llvm::find(addresses, address) - addresses.begin();
    return ((group + 1) << 20) + (address & 15);
  };
  Example example;
  for (auto [symbol, value] : llvm::zip_equal(signature.symbols, slots))
    example[symbol.name] =
        symbol.source == Symbol::Source::Address ? normalize(value) : value;
  return {kernel, std::move(example)};
}

/// The doublings from a size at which any code is fast enough to that of the
/// largest view.
static int getMagnitude(Arguments arguments) {
  constexpr double Small = 1 << 14;
  double most = Small;
  for (const Argument &argument : arguments)
    if (const auto *view = std::get_if<View>(&argument))
      most = std::max(
          most,
          llvm::product_of(ArrayRef(view->sizes).take_front(view->rank), 1.0));
  return std::ilogb(most / Small);
}

bool VariantCache::isFull(void *context, Arguments arguments) const {
  int magnitude = getMagnitude(arguments);
  return isGeneral || loaded.count([&](const Loaded &one) {
    return one.context == context && one.magnitude == magnitude &&
           one.variant.origin.example;
  }) == Program::MaxVariants;
}

const Variant *VariantCache::findGeneral(void *context) const {
  const Loaded *found = loaded.find([&](const Loaded &one) {
    return one.context == context && !one.variant.origin.example;
  });
  return found ? &found->variant : nullptr;
}

const Variant *VariantCache::find(void *context, Arguments arguments,
                                  Slots &slots) const {
  if (const Loaded *found = loaded.find([&](const Loaded &one) {
        return one.context == context && one.variant.origin.example &&
               one.variant.getSignature().admits(arguments, slots);
      }))
    return &found->variant;
  const Variant *general = findGeneral(context);
  return general && isFull(context, arguments) &&
                 general->getSignature().admits(arguments, slots)
             ? general
             : nullptr;
}

Result<const Variant *> VariantCache::add(void *context, Arguments arguments,
                                          Slots &slots) {
  ForkGuard guard;
  std::lock_guard lock(writer);
  if (const Variant *variant = find(context, arguments, slots))
    return variant;
  auto compile = [&](Specialization wanted) -> Result<const Variant *> {
    Result<Variant> compiled = compiler.compile(std::move(wanted), arguments);
    TILE_RETURN_IF_FAILED(compiled.getStatus());
    return &loaded
                .append(
                    {context, getMagnitude(arguments), std::move(*compiled)})
                .variant;
  };

  if (!isFull(context, arguments)) {
    Result<const Variant *> special = compile(specializeFor(arguments));
    // The guard fails if the source ties its arguments to a meta symbol, and
    // the example has led to another value for that.
    if (special.failed() || (*special)->getSignature().admits(arguments, slots))
      return special;
  }
  Result<const Variant *> general = findGeneral(context);
  if (!*general)
    general = compile({kernel, std::nullopt});
  // Some kernels, as those that sort, need bounds on their sizes. One variant
  // more leaves the cache no longer full, so they go on being specialized.
  if (general.failed() && !isGeneral && isFull(context, arguments)) {
    Result<const Variant *> special = compile(specializeFor(arguments));
    if (special.failed() || (*special)->getSignature().admits(arguments, slots))
      return special;
  }
  TILE_RETURN_IF_FAILED(general.getStatus());
  TILE_RETURN_IF_FAILED((*general)->getSignature().bind(arguments, slots));
  return general;
}

Result<const Variant *> VariantCache::get(Arguments arguments, Slots &slots) {
  void *context = compiler.getOptions().target == Target::CUDA
                      ? cuda::Device::getCurrentContext()
                      : nullptr;
  if (const Variant *variant = find(context, arguments, slots))
    return variant;
  return add(context, arguments, slots);
}

size_t VariantCache::size() const {
  return loaded.count([](const Loaded &) { return true; });
}

size_t VariantCache::countCached() const {
  return loaded.count([](const Loaded &one) { return one.variant.isCached; });
}

} // namespace tile
