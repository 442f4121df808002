// Describes the accesses of each line. Those that are alike count together.

#include "Access.h"
#include "BankConflicts.h"
#include "Describe.h"

#include "tile/Analysis/Memory.h"
#include "tile/Dialect/TileGPU/IR/Ops.h"
#include "tile/Support/Number.h"
#include "tile/Support/TargetDescription.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace tile {

SmallVector<Access, 2> Access::of(Operation *op) {
  using List = SmallVector<Access, 2>;
  auto constant = [&](uint32_t offset) {
    return Expr::getConstant(op->getContext(), int32_t(offset));
  };
  // Each word of a thread is a matrix, whose 8 rows of 16 bytes 8 lanes name.
  auto ofMatrices = [&](auto matrices, TypeRange words) -> List {
    int64_t bytes = 0;
    for (Type type : words)
      bytes += countBytes(type);
    return {{.verb = op->getName().stripDialect(),
             .pointer = matrices.getPointer(),
             .offset = constant(matrices.getOffset()),
             .bytes = 16,
             .lanes = bytes / 4 * 8}};
  };
  return TypeSwitch<Operation *, List>(op)
      .Case<ReadOp, WriteOp, AtomicOp>([&](auto plain) -> List {
        return {{.verb = op->getName().stripDialect(),
                 .pointer = plain.getPointer(),
                 .offset = plain.getOffset(),
                 .indices = plain.getIndices(),
                 .bytes = countBytes(plain.getLaneType()),
                 .mask = plain.getMask()}};
      })
      .Case([&](gpu::LdmatrixOp load) {
        return ofMatrices(load, load.getResultTypes());
      })
      .Case([&](gpu::StmatrixOp store) {
        return ofMatrices(store, store.getValues().getTypes());
      })
      .Case([&](gpu::AsyncCopyOp copy) -> List {
        // Where it reads nothing, it writes zeros.
        return {{.verb = "copy from",
                 .pointer = copy.getSource(),
                 .offset = constant(copy.getSourceOffset()),
                 .bytes = int64_t(copy.getBytes()),
                 .mask = copy.getMask()},
                {.verb = "copy to",
                 .pointer = copy.getTarget(),
                 .offset = constant(copy.getTargetOffset()),
                 .bytes = int64_t(copy.getBytes())}};
      })
      .Default(List());
}

static StringRef nameMemory(KernelOp kernel, const Access &access) {
  Value root = getRoot(access.pointer);
  if (auto argument = dyn_cast_if_present<BlockArgument>(root))
    return kernel.getArgName(argument.getArgNumber());
  if (auto buffer = root ? root.getDefiningOp<DeclareOp>() : DeclareOp();
      buffer && buffer.isWorkspace())
    return "workspace";
  return stringifySpace(cast<PointerType>(access.pointer.getType()).getSpace());
}

/// Whether the lanes of a CPU's vector do not lie side by side.
static bool isScattered(Operation *op, const Access &access) {
  auto indexed = dyn_cast<IndexedOpInterface>(op);
  if (!indexed || countLanes(indexed.getLaneType()) == 1)
    return false;
  Expr start = access.offset - Expr::getAxis(op->getContext(), 0);
  return start.contains(ExprKind::Axis) ||
         llvm::any_of(access.indices.getTypes(), llvm::IsaPred<TileType>);
}

/// The width of the last offset that is computed for `access`, and whether that
/// is added to a base with a wider one.
static StringRef describeOffsets(const Access &access) {
  auto isWide = [](Value index) { return getFormat(index).width > 32; };
  SmallVector<bool> steps;
  auto add = [&](Expr offset, ValueRange indices) {
    // Symbols have 64 bits.
    if (!indices.empty() || offset.contains(ExprKind::Symbol))
      steps.push_back(offset.contains(ExprKind::Symbol) ||
                      llvm::any_of(indices, isWide));
  };
  add(access.offset, access.indices);
  for (Operation *op = access.pointer.getDefiningOp();
       isa_and_present<AdvanceOp, AlignOp>(op);
       op = op->getOperand(0).getDefiningOp())
    if (auto advance = dyn_cast<AdvanceOp>(op))
      add(advance.getOffset(), advance.getIndices());
  return steps.empty()                     ? "constant offsets"
         : steps.front()                   ? "64-bit offsets"
         : llvm::is_contained(steps, true) ? "32-bit offsets from a 64-bit base"
                                           : "32-bit offsets";
}

namespace {
struct Kind {
  bool operator==(const Kind &) const = default;

  StringRef verb, memory;
  int64_t bytes;
  bool isScattered;
  /// Of offsets in global memory, and of conflicts in shared memory.
  std::string addresses;
};

struct Group {
  Kind kind;
  int64_t count = 0, masked = 0;
};
} // namespace

static std::string describeConflict(const BankConflicts &conflicts,
                                    Operation *op) {
  auto found = conflicts.find(op);
  if (found == conflicts.end())
    return "bank conflicts unknown, as the first program skips it";
  std::optional<int64_t> ways = found->second;
  if (!ways)
    return "bank conflicts unknown, as data or the launch decides the address";
  return *ways > 1 ? llvm::formatv("{0}-way bank conflict", *ways).str()
                   : "no bank conflict";
}

void describeAccesses(KernelOp kernel, Report::Kernel &report) {
  bool hasBanks = TargetDescription::of(kernel).hasThreads();
  BankConflicts conflicts =
      hasBanks ? findBankConflicts(kernel) : BankConflicts();
  std::map<Report::Line, SmallVector<Group, 2>> lines;
  kernel.walk([&](Operation *op) {
    for (const Access &access : Access::of(op)) {
      if (access.isIn(Space::Register))
        continue;
      Kind kind{access.verb, nameMemory(kernel, access), access.bytes,
                isScattered(op, access), ""};
      if (access.isIn(Space::Global))
        kind.addresses = describeOffsets(access);
      else if (hasBanks && access.isIn(Space::Shared) && !isa<AtomicOp>(op))
        kind.addresses = describeConflict(conflicts, op);
      SmallVector<Group, 2> &groups = lines[Report::Line::of(op->getLoc())];
      Group *group = std::ranges::find(groups, kind, &Group::kind);
      if (group == groups.end())
        group = &groups.emplace_back(kind);
      ++group->count;
      group->masked += bool(access.mask);
    }
  });
  for (const auto &[line, groups] : lines)
    for (const auto &[kind, count, masked] : groups)
      report.add(line, kind.verb,
                 llvm::formatv("{0}: {1} x {2} bytes{3}, {4} masked{5}{6}",
                               kind.memory, count, kind.bytes,
                               kind.isScattered ? " (scattered)" : "", masked,
                               kind.addresses.empty() ? "" : ", ",
                               kind.addresses));
}

} // namespace tile
