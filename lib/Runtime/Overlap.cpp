// The overlap rule. Two addresses of strided views coincide exactly when a
// linear equation over bounded integers has a solution, which a short search
// refutes for the layouts that slicing produces.

#include "tile/Runtime/Overlap.h"

#include "tile/Runtime/IndexArithmetic.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

using namespace tile::runtime;

namespace {
/// `stride * x` for any x in [0, last]; the stride is positive.
struct Term {
  int64_t stride;
  int64_t last;
};

/// The values that a sum of terms can take.
class StridedSum {
public:
  void add(Term term);

  /// Adds the offsets of a view's elements from its lowest one, in `unit`s.
  void addAxes(const View &view, int64_t unit) {
    for (unsigned axis = 0; axis < view.rank; ++axis)
      if (view.sizes[axis] > 1)
        add({std::abs(view.strides[axis]) * unit, view.sizes[axis] - 1});
  }

  /// False only if no value lies in [low, high].
  bool mayReach(int64_t low, int64_t high) const {
    unsigned budget = 1024;
    return search(std::span(terms).first(count), low, high, budget);
  }

private:
  static bool search(std::span<const Term> terms, int64_t low, int64_t high,
                     unsigned &budget);

  /// By falling stride.
  std::array<Term, 2 * size_t{MaxRank}> terms = {};
  size_t count = 0;
};
} // namespace

/// One term with the values of `coarse + fine`, if the fine steps fill the gaps
/// between the coarse ones.
static std::optional<Term> fuse(Term coarse, Term fine) {
  if (coarse.stride < fine.stride)
    std::swap(coarse, fine);
  int64_t ratio = coarse.stride / fine.stride;
  if (coarse.stride % fine.stride != 0 || fine.last < ratio - 1)
    return std::nullopt;
  return Term{fine.stride, fine.last + ratio * coarse.last};
}

/// Fusing is what makes two slices of one array no harder than one.
void StridedSum::add(Term term) {
  if (term.stride == 0 || term.last == 0)
    return;
  Term *begin = terms.data(), *end = begin + count;
  for (Term *other = begin; other != end; ++other) {
    if (std::optional<Term> fused = fuse(*other, term)) {
      std::copy(other + 1, end, other);
      --count;
      add(*fused);
      return;
    }
  }
  Term *position = std::find_if(
      begin, end, [&](Term other) { return other.stride < term.stride; });
  std::copy_backward(position, end, end + 1);
  *position = term;
  ++count;
}

/// Fixes the variable of the largest stride first. When strides nest, the
/// smaller ones reach so little that only one or two values remain for it.
bool StridedSum::search(std::span<const Term> terms, int64_t low, int64_t high,
                        unsigned &budget) {
  if (terms.empty())
    return low <= 0 && 0 <= high;
  if (budget == 0)
    return true;
  --budget;

  auto [stride, last] = terms.front();
  std::span<const Term> rest = terms.subspan(1);
  int64_t divisor = stride, reachOfRest = 0;
  for (Term term : rest) {
    divisor = std::gcd(divisor, term.stride);
    reachOfRest += term.stride * term.last;
  }
  if (floorDiv(high, divisor) * divisor < low)
    return false;

  int64_t first = std::max<int64_t>(0, -floorDiv(reachOfRest - low, stride));
  last = std::min(last, floorDiv(high, stride));
  for (int64_t x = first; x <= last; ++x)
    if (search(rest, low - x * stride, high - x * stride, budget))
      return true;
  return false;
}

/// The offset of the highest element, or of the lowest if `direction` is -1.
static int64_t getReach(const View &view, int64_t direction) {
  int64_t total = 0;
  for (unsigned axis = 0; axis < view.rank; ++axis)
    total += std::max<int64_t>(
        (view.sizes[axis] - 1) * view.strides[axis] * direction, 0);
  return total * direction;
}

bool tile::runtime::mayOverlap(const View &lhs, const View &rhs) {
  std::optional<ByteRange> left = lhs.getByteRange();
  std::optional<ByteRange> right = rhs.getByteRange();
  if (!left || !right)
    return true;
  if (!left->intersects(*right))
    return false;

  // Positions count bytes, or the parts of a byte that packed elements take.
  int64_t unit = std::gcd(
      8U, std::gcd(getStorageBits(lhs.type), getStorageBits(rhs.type)));
  if (unit < 8 && std::max(left->size(), right->size()) > size_t{1} << 58)
    return true;

  // Count up from the first position of one view and down from the last of
  // the other. They meet if the two offsets, plus a position inside each
  // element, add up to the distance between those positions.
  int64_t leftSize = getStorageBits(lhs.type) / unit,
          rightSize = getStorageBits(rhs.type) / unit;
  StridedSum offsets;
  offsets.addAxes(lhs, leftSize);
  offsets.addAxes(rhs, rightSize);
  int64_t distance =
      static_cast<int64_t>(rhs.getAddress() - lhs.getAddress()) * (8 / unit) +
      (getReach(rhs, 1) + 1) * rightSize - 1 - getReach(lhs, -1) * leftSize;
  return offsets.mayReach(distance - (leftSize - 1) - (rightSize - 1),
                          distance);
}

bool tile::runtime::mayOverlapItself(const View &view) {
  if (view.empty())
    return false;
  if (!view.getByteRange())
    return true;

  std::array<Term, MaxRank> storage;
  size_t count = 0;
  for (unsigned axis = 0; axis < view.rank; ++axis)
    if (view.sizes[axis] > 1)
      storage[count++] = {std::abs(view.strides[axis]), view.sizes[axis] - 1};
  std::span<Term> axes(storage.data(), count);
  std::ranges::sort(axes, {}, &Term::stride);

  // Two indices collide if, on the axis of largest stride where they differ,
  // a step of 1 to `last` is undone by steps of -`last` to `last` on the
  // axes inside it. Shifting every range to start at 0 gives a StridedSum.
  StridedSum inner;
  int64_t innerReach = 0;
  for (auto [stride, last] : axes) {
    if (stride == 0)
      return true;
    if (int64_t target = innerReach - stride; target >= 0) {
      StridedSum steps = inner;
      steps.add({stride, last - 1});
      if (steps.mayReach(target, target))
        return true;
    }
    inner.add({stride, 2 * last});
    innerReach += stride * last;
  }
  return false;
}

/// Whether the views name the same bytes at every index.
static bool isSameView(const View &lhs, const View &rhs) {
  if (lhs.data != rhs.data || lhs.rank != rhs.rank ||
      getStorageBits(lhs.type) != getStorageBits(rhs.type))
    return false;
  for (unsigned axis = 0; axis < lhs.rank; ++axis)
    if (lhs.sizes[axis] != rhs.sizes[axis] ||
        (lhs.sizes[axis] > 1 && lhs.strides[axis] != rhs.strides[axis]))
      return false;
  return true;
}

Status tile::runtime::checkOverlap(std::span<const Parameter> parameters,
                                   Arguments arguments) {
  for (size_t i = 0; i < parameters.size(); ++i) {
    const auto *written = std::get_if<View>(&arguments[i]);
    if (!written || !parameters[i].isWritten)
      continue;
    if (!parameters[i].isAtomicOnly && mayOverlapItself(*written))
      return Status::error("written argument '", parameters[i].name,
                           "' may overlap itself");
    for (size_t j = 0; j < parameters.size(); ++j) {
      // A pair of written views is tested once, from the earlier one.
      bool needsTest = parameters[j].isWritten ? j > i : parameters[j].isRead;
      needsTest &= !parameters[i].isAtomicOnly || !parameters[j].isAtomicOnly;
      const auto *other = std::get_if<View>(&arguments[j]);
      if (needsTest && other && !isSameView(*written, *other) &&
          mayOverlap(*written, *other))
        return Status::error("written argument '", parameters[i].name,
                             "' may overlap argument '", parameters[j].name,
                             "'");
    }
  }
  return Status::success();
}
