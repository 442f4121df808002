// The heuristics for warps, layouts and registers.

#include "ChooseLayout.h"

#include "AxisOrder.h"

#include "tile/Analysis/Memory.h"
#include "tile/Support/TargetDescription.h"

#include "llvm/ADT/SetVector.h"

#include <numeric>

namespace tile::gpu {

/// Elements of the largest tile for each thread: enough loads in flight, in few
/// enough registers.
constexpr int64_t ThreadElements = 32, MostThreadElements = 60;

/// The greatest power of two that divides `number`. Only so many threads can
/// share as many lanes equally.
static int64_t getEvenPart(int64_t number) { return number & -number; }

void Wishes::widenFor(Facts &facts, IndexedOpInterface access) {
  int64_t own = getVectorWidth(facts, access, order.front(),
                               TargetDescription::of(access).vectorBytes),
          size = getElementBytes(access.getLaneType());
  if (std::pair(own, size) > std::pair(width, bytes))
    width = own, bytes = size;
}

Wishes::Wishes(Facts &facts, IndexedOpInterface access)
    : shape(getLanes(access.getLaneType())),
      order(getAxisOrder(access.getLaneType(), getOrder(access))) {
  widenFor(facts, access);
}

Wishes::Wishes(Facts &facts, const LaneGroup &group)
    : shape(getLanes(group.getType())),
      order(getAxisOrder(group.getType(), {})) {
  SmallVector<llvm::SmallSetVector<int64_t, 4>> swaps(shape.size());
  for (Value value : group.values) {
    isDot |= bool(value.getDefiningOp<DotOp>());
    isLooped |= isa<BlockArgument>(value);
    for (Operation *user : value.getUsers())
      if (auto reduce = dyn_cast<ReduceOp>(user))
        llvm::append_range(joined, reduce.getAxes());
      else if (auto scan = dyn_cast<ScanOp>(user))
        scanned.push_back(int64_t(scan.getAxis()));
    if (auto gather = value.getDefiningOp<GatherOp>())
      if (auto masks =
              getXorMasks(gather, getLanes(gather.getInput().getType()), shape))
        for (auto [known, mask] : llvm::zip_equal(swaps, *masks))
          if (mask)
            known.insert(mask);
  }
  joined.append(scanned);
  if (isDot) {
    width = 4;
    order = llvm::to_vector(llvm::reverse(llvm::seq<int64_t>(shape.size())));
    return;
  }

  // The contiguous axis is that of most accesses.
  SmallVector<int> votes(shape.size());
  int most = 0;
  for (Operation *access : group.accesses)
    if (DenseI64ArrayAttr stated = getOrder(access)) {
      SmallVector<int64_t> own = getAxisOrder(group.getType(), stated);
      if (int count = ++votes[own.front()]; count > most)
        order = own, most = count;
    }
  for (Operation *access : group.accesses)
    widenFor(facts, cast<IndexedOpInterface>(access));

  // Each of a thread's columns has results of its own to exchange and to use.
  constexpr int64_t ColumnBytes = 8;
  if (!joined.empty() && !llvm::is_contained(joined, order.front()) &&
      !isLooped && scanned.empty())
    width = std::min(width, std::max<int64_t>(ColumnBytes / bytes, 4));

  // Most steps of a network swap near neighbours, which is free in registers.
  constexpr size_t NetworkMasks = 3;
  for (auto [axis, masks] : llvm::enumerate(swaps))
    if (masks.size() >= NetworkMasks) {
      isNetwork = true;
      width = ThreadElements;
      joined.push_back(int64_t(axis));
      llvm::erase(order, int64_t(axis));
      order.insert(order.begin(), int64_t(axis));
    }
}

/// Small tiles still get four warps, as an SM runs only so many programs at
/// once.
///
/// One row, which spans the warps anyway, gets eight in place of four if that
/// leaves each thread whole wide accesses: half the code assembles in half the
/// time. But a dot needs its registers to reuse operands, and parts of a row
/// gain more from fewer exchanges.
int64_t chooseWarps(ArrayRef<Wishes> groups, int64_t blocks, bool hasSteps) {
  const Wishes *largest = nullptr;
  int64_t lanes = 0, longestAxis = 1;
  for (const Wishes &group : groups) {
    if (llvm::product_of(group.shape) > lanes)
      lanes = llvm::product_of((largest = &group)->shape);
    longestAxis = std::max(longestAxis, *llvm::max_element(group.shape));
  }
  if (!largest)
    return 1;
  bool isRow = lanes == longestAxis,
       hasDot = llvm::any_of(groups, [](auto &one) { return one.isDot; });
  lanes /= std::gcd(lanes, blocks);
  auto fit = [&](int64_t each, int64_t least, int64_t most) {
    return std::clamp<int64_t>(
        llvm::bit_floor(uint64_t(lanes / (WarpSize * each))), least, most);
  };
  constexpr int64_t WideRound = 8 * WarpSize * 8;
  int64_t least = isRow && lanes > WideRound && lanes % WideRound == 0 &&
                          !hasDot && !hasSteps && blocks == 1
                      ? 8
                      : fit(1, 1, 4);
  // Each warp adds to the time that the blocks of a cluster wait.
  bool waitsLong = blocks > 1 && !largest->joined.empty() && !largest->isLooped;
  int64_t warps = waitsLong ? fit(3 * ThreadElements / 2, fit(1, 1, 4), 16)
                            : fit(ThreadElements, least, 16);

  // With an odd factor in the shape, more warps mean shorter runs, and in the
  // end replicas.
  constexpr int64_t LeastRunBytes = 8;
  int64_t wanted =
      largest->isNetwork
          ? largest->width
          : std::min(largest->width,
                     std::max<int64_t>(LeastRunBytes / largest->bytes, 1));
  for (; warps > 1 && !hasDot; warps /= 2) {
    int64_t threads = warps * WarpSize, run = getEvenPart(lanes) / threads;
    if (run >= wanted || (run > 0 && 2 * lanes > MostThreadElements * threads))
      break;
  }
  return warps;
}

Layout chooseBlocks(const Wishes &group, ArrayRef<Wishes> groups,
                    int64_t blocks) {
  // Tiles of one shape are cut alike, so that they can meet inside each block.
  auto outerFirst = llvm::to_vector(llvm::seq<int64_t>(group.shape.size()));
  SmallVector<int64_t> joined;
  int64_t largest = 1;
  for (const Wishes &other : llvm::reverse(groups)) {
    largest = std::max(largest, llvm::product_of(other.shape));
    if (other.shape == group.shape) {
      joined.append(other.joined);
      outerFirst.assign(other.order.rbegin(), other.order.rend());
    }
  }
  moveFirst(outerFirst,
            [&](int64_t axis) { return llvm::is_contained(joined, axis); });
  // What is no larger than a block's part of another tile, each block can hold.
  SmallVector<int64_t> parts(group.shape.size(), 1);
  if (llvm::product_of(group.shape) * blocks > largest)
    for (int64_t axis : outerFirst)
      blocks /= parts[axis] = std::gcd(group.shape[axis], blocks);
  return Layout::replicate(Owner::Block, blocks, parts.size()) *
         Layout::spread(Owner::Block, parts);
}

/// Whether the tile is scanned across rows that are long enough to be read one
/// by one.
static bool scansColumns(const Wishes &wishes) {
  constexpr int64_t LeastRowBytes = 64;
  int64_t row = wishes.order.front();
  return wishes.scanned.size() == 1 &&
         !llvm::is_contained(wishes.joined, row) &&
         getEvenPart(wishes.shape[row]) * wishes.bytes >= LeastRowBytes;
}

/// From the inside out: a run of registers for a wide access, lanes along the
/// contiguous axes, warps across the axes along which no lanes meet, the rest
/// in registers again, and blocks.
Layout chooseLayout(const Wishes &wishes, const Layout &blocks, int64_t warps) {
  SmallVector<int64_t> left = wishes.shape, order = wishes.order;
  for (auto [size, parts] : llvm::zip_equal(left, blocks.getShape()))
    size /= parts;
  unsigned rank = left.size();
  Layout inner = Layout::replicate(Owner::Register, 1, rank), across = inner;
  // Gives up to `count` owners a digit of these axes, and returns how many.
  auto take = [&](Layout &layout, Owner owner, int64_t count,
                  ArrayRef<int64_t> axes) {
    int64_t taken = 1;
    for (int64_t axis : axes) {
      SmallVector<int64_t> shape(rank, 1);
      taken *= shape[axis] = std::gcd(left[axis], count / taken);
      left[axis] /= shape[axis];
      layout = Layout::spread(owner, shape) * layout;
    }
    return taken;
  };
  auto spread = [&](Layout &layout, Owner owner, int64_t count,
                    ArrayRef<int64_t> axes) {
    count /= take(layout, owner, count, axes);
    layout = Layout::replicate(owner, count, rank) * layout;
  };
  auto isJoined = [&](int64_t axis) {
    return llvm::is_contained(wishes.joined, axis);
  };

  int64_t threads = warps * WarpSize, total = llvm::product_of(left);
  uint64_t share = (wishes.isDot ? total : getEvenPart(total)) / threads;
  int64_t run =
      take(inner, Owner::Register,
           std::min<int64_t>(wishes.width,
                             llvm::bit_floor(std::max<uint64_t>(share, 1))),
           order.front());

  // A dot reads a row and a column for each element, so squarer is cheaper.
  int64_t lanes = WarpSize;
  if (wishes.isDot) {
    lanes /= take(inner, Owner::Lane, 8, order[0]);
    std::swap(order[0], order[1]);
  }
  SmallVector<int64_t> freeFirst = order;
  size_t numFree = moveFirst(freeFirst, std::not_fn(isJoined));
  // Each lane along a joined axis costs shuffles. So where there are rows
  // enough for all threads, a row gets only the lanes that its accesses need to
  // be efficient.
  if (ArrayRef<int64_t> row = ArrayRef(order).take_while(isJoined);
      !row.empty() && !wishes.isDot) {
    int64_t rows = 1, least = run * wishes.bytes >= 16 ? 8 : 16;
    // What is repeated over the rows, as weights are, each thread reads once.
    if (run == 1 && left[row.front()] >= 8 * WarpSize)
      least = WarpSize;
    for (int64_t axis : ArrayRef(freeFirst).take_front(numFree))
      rows *= getEvenPart(left[axis]);
    lanes /= take(inner, Owner::Lane,
                  std::clamp(threads / rows, least, WarpSize), row);
    order = freeFirst;
  }
  // A thread with neighbouring rows shuffles only their total.
  if (scansColumns(wishes)) {
    lanes /= take(inner, Owner::Lane, lanes, order.front());
    int64_t rows = getEvenPart(left[wishes.scanned.front()]) / (lanes * warps);
    take(inner, Owner::Register, std::max<int64_t>(rows, 1), wishes.scanned);
  }
  spread(inner, Owner::Lane, lanes, order);
  spread(across, Owner::Warp, warps, freeFirst);

  // A warp with a contiguous part of a scan has one total to tell the others.
  for (int64_t axis : wishes.scanned)
    take(inner, Owner::Register, left[axis], axis);
  return (blocks * Layout::spread(Owner::Register, left) * across * inner)
      .withRowMajorRegisters();
}

/// While one block waits for its reductions, another should be loading. The
/// assembler does not know that, and would give a large block all registers.
std::optional<int64_t> chooseResidentBlocks(KernelOp kernel,
                                            ArrayRef<Wishes> groups) {
  constexpr int64_t Temporaries = 24;
  int64_t warps = int64_t(*kernel.getWarps()), held = 0;
  // Enough for a network on keys of 64 bits. Its rare paths may spill, but must
  // not leave the core without warps.
  constexpr int64_t NetworkRegisters = 128;
  if (llvm::any_of(groups,
                   [&](const Wishes &group) {
                     return group.isNetwork &&
                            llvm::product_of(group.shape) ==
                                warps * WarpSize * ThreadElements;
                   }) &&
      warps <= 8)
    return CoreRegisters / (warps * WarpSize * NetworkRegisters);
  // While two blocks wait for the totals of others, a third should be loading.
  if (kernel.getSteps() && warps == 8 &&
      llvm::any_of(groups, [&](const Wishes &group) {
        return scansColumns(group) && group.bytes <= 4 &&
               llvm::product_of(group.shape) ==
                   warps * WarpSize * ThreadElements;
      }))
    return 3;
  // Smaller blocks are many on a core anyway, and wait only for themselves.
  if (warps < (kernel.getCluster().value_or(1) > 1 ? 8 : 16))
    return std::nullopt;
  Block &body = kernel.getBody().front();
  bool isSimple = true;
  // Without loops or dots, the tiles that outlive a reduction tell the need.
  kernel.walk([&](Operation *op) {
    isSimple &= !isa<LoopLikeOpInterface, DotOp, GatherOp>(op);
  });
  llvm::SmallPtrSet<Value, 8> live;
  for (Operation &op : llvm::reverse(body)) {
    for (Value result : op.getResults())
      live.erase(result);
    if (isa<ReduceOp, ScanOp>(op)) {
      int64_t bytes = 0;
      if (isa<ScanOp>(op))
        live.insert(op.getOperand(0));
      for (Value tile : live)
        bytes += getLayout(tile.getType()).getCount(Owner::Register) *
                 std::max<int64_t>(getElementBytes(tile.getType()), 4);
      held = std::max({held, bytes / 4, ThreadElements});
    }
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (isa<TileType>(operand.getType()) &&
            operand.getParentBlock() == &body &&
            !isa<ConstantOp, BroadcastOp, TestOp, IndexOp>(
                operand.getDefiningOp()))
          live.insert(operand);
    });
  }
  // A warp gets its registers in eights.
  int64_t blocks = CoreRegisters / (warps * WarpSize) /
                   int64_t(llvm::alignTo(held + Temporaries, 8));
  return isSimple && held && blocks > 1 ? std::optional(blocks) : std::nullopt;
}

} // namespace tile::gpu
