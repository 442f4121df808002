// Mbarriers, the copy engine and the roles of warps.

#include "NVVMLowering.h"

#include "tile/Analysis/Memory.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Target/LaunchPlan.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace tile {

using Kind = runtime::MachineParameter::Kind;

uint64_t NVVMLowering::planMbarriers() {
  int64_t bytes = 0;
  for (auto op : kernel.getOps<gpu::MbarriersOp>())
    mbarriers.offsets[op] =
        std::exchange(bytes, bytes + op.getCount() * MbarrierBytes);
  return llvm::alignTo(bytes, DeclareOp::Alignment);
}

void NVVMLowering::prefetchTensorMaps() {
  if (!mbarriers.setup)
    return;
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(mbarriers.setup);
  for (unsigned number : llvm::seq<unsigned>(needs.tensorMaps.size()))
    emitInstruction("prefetch.tensormap [$0];", {},
                    getParameter(Kind::TensorMap, number));
}

void NVVMLowering::prepareMbarriers() {
  if (mbarriers.offsets.empty())
    return;
  Value thread = emitBuiltin({Builtin::Thread});
  emitGuarded(b.compare(LLVM::ICmpPredicate::eq, thread, 0), {}, [&] {
    mbarriers.setup = b.getBlock();
    std::string text;
    for (auto op : kernel.getOps<gpu::MbarriersOp>())
      for (int64_t number : llvm::seq(op.getCount()))
        text +=
            llvm::formatv("mbarrier.init.shared::cta.b64 [$0+{0}], {1};\n\t",
                          mbarriers.offsets.at(op) + number * MbarrierBytes,
                          op.getArrivals());
    emitInstruction(text + "fence.mbarrier_init.release.cluster;", {},
                    toSharedAddress(b.offset(
                        b.make<LLVM::AddressOfOp>(sharedArray), mbarriers.at)));
    return Values();
  });
  NVVM::Barrier0Op::create(b);
  meetPeers();
}

void NVVMLowering::meetPeers() {
  auto isMulticast = [](Operation *user) {
    return TypeSwitch<Operation *, bool>(user)
        .Case<gpu::ArriveOp, gpu::CopyInOp>(
            [](auto op) { return op.getMulticast(); })
        .Default(false);
  };
  if (llvm::any_of(mbarriers.offsets.keys(), [&](Operation *array) {
        return llvm::any_of(array->getUsers(), isMulticast);
      }))
    emitInstruction("barrier.cluster.arrive.relaxed;\n\tbarrier.cluster.wait;",
                    {}, {});
}

std::string NVVMLowering::forEachPeer(const Twine &instruction) {
  std::string text = ".reg .b32 peer;";
  for (uint64_t rank : llvm::seq(*kernel.getCluster()))
    text += ("\n\tmapa.shared::cluster.u32 peer, $0, " + Twine(rank) + ";\n\t" +
             instruction)
                .str();
  return text;
}

Value NVVMLowering::locateEntry(Value array, Value index, int64_t bytes) {
  Value distance = b.make<LLVM::MulOp>(
      b.resize(lookup(index), b.getI32Type(), /*isSigned=*/true),
      b.i32(int32_t(bytes)));
  return b.make<LLVM::AddOp>(toSharedAddress(lookup(array)), distance);
}

/// A read counts too: an arrival does not keep the next copy from overtaking
/// it.
static bool meetsEngines(Operation *op) {
  if (isa<ReadOp, gpu::LdmatrixOp>(op)) {
    Value root = getRoot(op->getOperand(0));
    return gpu::SwizzledShape::of(root) &&
           llvm::any_of(root.getUsers(), llvm::IsaPred<gpu::CopyInOp>);
  }
  return isa<gpu::AsyncWaitOp>(op) ||
         (isa<WriteOp, gpu::StmatrixOp>(op) &&
          gpu::SwizzledShape::of(getRoot(op->getOperand(isa<WriteOp>(op)))));
}

void NVVMLowering::fenceAfter(Operation *op) {
  if (!usesEngines || !meetsEngines(op))
    return;
  Operation *next = op->getNextNode();
  while (next->getNextNode() && !meetsEngines(next) &&
         (isPure(next) || isa<ReadOp>(next)))
    next = next->getNextNode();
  if (!meetsEngines(next))
    emitInstruction("fence.proxy.async.shared::cta;", {}, {});
}

/// One instruction for each panel, between `before` and `after`. In `format`,
/// {0} is the rank, {1} the panel's address and {2} its place in the argument.
/// The programs of the cluster each take one of so many `shares` of the rows.
template <typename Op>
void NVVMLowering::emitCopy(Op op, StringRef before, const std::string &format,
                            StringRef after, ValueRange more, int64_t shares) {
  gpu::SwizzledShape shape = *gpu::SwizzledShape::of(op.getBuffer());
  // A tensor map has the contiguous axis first, and then those of the rows.
  SmallVector<int64_t> order = {op.getAxes()[1]}, box = {shape.width};
  for (auto [axis, length] :
       gpu::getRowAxes(op.getAxes()[0], op.getWraps(), shape.rows / shares)) {
    order.push_back(axis);
    box.push_back(length);
  }
  for (int64_t axis : llvm::reverse(llvm::seq<int64_t>(op.getStart().size())))
    if (!llvm::is_contained(order, axis)) {
      order.push_back(axis);
      box.push_back(1);
    }
  Value view = op.getView();
  auto inOrder = [&](ArrayRef<Expr> exprs) {
    return toArrayAttr(
        op.getContext(),
        llvm::map_to_vector(order, [&](int64_t axis) { return exprs[axis]; }));
  };
  runtime::MachineParameter memory{Kind::Pointer};
  if (auto argument = dyn_cast<BlockArgument>(view))
    memory.index = argument.getArgNumber();
  else
    memory = {Kind::Workspace,
              getWorkspaceNumber(view.getDefiningOp<DeclareOp>())};
  TensorMapNeed map{memory,
                    shape.getElementBytes(),
                    b.getDenseI64ArrayAttr(box),
                    std::is_same_v<Op, gpu::CopyOutOp>,
                    inOrder(getShape(view.getType())),
                    inOrder(getStrides(view))};
  unsigned number =
      llvm::find(needs.tensorMaps, map) - needs.tensorMaps.begin();
  if (number == needs.tensorMaps.size())
    needs.tensorMaps.push_back(map);

  SmallVector<Value> inputs(more);
  auto add = [&](Value input) {
    inputs.push_back(input);
    return "$" + std::to_string(inputs.size() - 1);
  };
  auto skipShares = [&](Value start, int64_t unit) -> Value {
    if (shares == 1)
      return start;
    Value rank =
        b.make<NVVM::ClusterId>(b.getI32Type(), LLVM::ConstantRangeAttr());
    return b.make<LLVM::AddOp>(
        start,
        b.make<LLVM::MulOp>(rank, b.like(rank, shape.rows / shares * unit)));
  };
  auto getIndex = [&](int64_t axis) {
    Value index = b.resize(lookup(op.getStart()[axis]), b.getI32Type(), true);
    return axis == op.getAxes()[0] ? skipShares(index, 1) : index;
  };
  std::string stage = add(skipShares(locateEntry(op.getBuffer(), op.getStage(),
                                                 shape.getStageBytes()),
                                     shape.getWidthBytes())),
              address = add(getParameter(Kind::TensorMap, number)), rest,
              text = before.str();
  for (int64_t axis : llvm::drop_begin(order))
    rest += ", " + add(getIndex(axis));
  for (int64_t panel : llvm::seq(shape.panels)) {
    std::string column = add(b.make<LLVM::AddOp>(
        getIndex(order.front()), b.i32(int32_t(panel * shape.width))));
    text += llvm::formatv(
        format.c_str(), order.size(),
        llvm::formatv("[{0}+{1}]", stage, panel * shape.getPanelBytes()).str(),
        (Twine("[") + address + ", {" + column + rest + "}]").str());
  }
  emitInstruction(text + after, {}, inputs);
}

void NVVMLowering::emitCopyIn(gpu::CopyInOp op, Value mbarrier) {
  auto shares = int64_t(op.getMulticast() ? *kernel.getCluster() : 1);
  std::string
      bytes = llvm::itostr(
          gpu::SwizzledShape::of(op.getBuffer())->getStageBytes() / shares),
      copy = "\n\tcp.async.bulk.tensor.{0}d.shared::cluster.global.mbarrier"
             "::complete_tx::bytes";
  if (shares == 1)
    return emitCopy(
        op, "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], " + bytes + ";",
        copy + " {1}, {2}, [$0];", "", mbarrier);
  emitCopy(op,
           "{\n\t" +
               forEachPeer(
                   "mbarrier.arrive.expect_tx.shared::cluster.b64 _, [peer], " +
                   bytes + ";"),
           copy + ".multicast::cluster {1}, {2}, [$0], " +
               llvm::itostr((1 << shares) - 1) + ";",
           "\n\t}", mbarrier, shares);
}

/// Without this, each thread keeps the registers that all start with.
void NVVMLowering::emitRole(gpu::RoleOp op) {
  constexpr int64_t Most = 232, OfProducers = 40;
  int64_t threads = kernel.getThreads()->front(),
          consumers = gpu::countConsumers(kernel),
          resident = gpu::getResidentBlocks(kernel).value_or(1);
  auto roundDown = [](int64_t registers) { return registers / 8 * 8; };
  int64_t start = roundDown(gpu::CoreRegisters / resident / threads),
          own = roundDown(
              (start * threads - OfProducers * (threads - consumers)) /
              consumers);
  if (start >= Most || start <= OfProducers)
    return;
  emitInstruction(op.getProducer() ? "setmaxnreg.dec.sync.aligned.u32 " +
                                         Twine(OfProducers) + ";"
                                   : "setmaxnreg.inc.sync.aligned.u32 " +
                                         Twine(std::min(own, Most)) + ";",
                  {}, {});
}

LogicalResult NVVMLowering::lowerForHopper(Operation *op) {
  if (!TargetDescription::of(op).hasMatrixUnit)
    return emitUnsupported(op) << "it needs sm_90a";
  auto locate = [&](auto user) {
    return locateEntry(user.getMbarriers(), user.getIndex(), MbarrierBytes);
  };
  TypeSwitch<Operation *>(op)
      .Case([&](gpu::MbarriersOp array) {
        (void)define(array.getResult(),
                     b.offset(b.make<LLVM::AddressOfOp>(sharedArray),
                              mbarriers.at + mbarriers.offsets.at(op)));
      })
      .Case([&](gpu::ArriveOp arrive) {
        emitInstruction(
            "{\n\t.reg .pred first;\n\t"
            "bar.warp.sync -1;\n\telect.sync _|first, -1;\n\t" +
                (arrive.getMulticast()
                     ? forEachPeer("@first mbarrier.arrive.shared::cluster.b64 "
                                   "_, [peer];")
                     : "@first mbarrier.arrive.shared::cta.b64 _, [$0];") +
                "\n\t}",
            {}, locate(arrive));
      })
      .Case([&](gpu::WaitOp wait) {
        emitMbarrierWait(locate(wait),
                         b.resize(lookup(wait.getParity()), b.getI32Type()),
                         "cta");
      })
      .Case([&](gpu::CopyInOp copy) { emitCopyIn(copy, locate(copy)); })
      .Case([&](gpu::CopyOutOp copy) {
        emitCopy(copy, "",
                 "cp.async.bulk.tensor.{0}d.global.shared::cta.bulk_group {2}, "
                 "{1};\n\t",
                 "cp.async.bulk.commit_group;", {});
      })
      .Case([&](gpu::CopyWaitOp wait) {
        emitInstruction("cp.async.bulk.wait_group.read " +
                            Twine(wait.getPending()) + ";",
                        {}, {});
      })
      .Case([&](gpu::RoleOp role) { emitRole(role); })
      .Case([&](gpu::WgmmaOp product) { emitWgmma(product); })
      .Case([&](gpu::WgmmaWaitOp wait) { emitWgmmaWait(wait); });
  return success();
}

} // namespace tile
