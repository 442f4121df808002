// The tile_gpu dialect, its layout attribute and its ops.

#include "tile/Dialect/Tile/IR/Syntax.h"
#include "tile/Dialect/TileGPU/IR/Ops.h"
#include "tile/Support/TargetDescription.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "tile/Dialect/TileGPU/IR/Dialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/TileGPU/IR/Attributes.cpp.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/TileGPU/IR/Ops.cpp.inc"

namespace tile::gpu {

namespace {
struct LayoutAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attr, raw_ostream &os) const override {
    if (!isa<LayoutAttr>(attr))
      return AliasResult::NoAlias;
    os << "layout";
    return AliasResult::FinalAlias;
  }
};
} // namespace

void TileGPUDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tile/Dialect/TileGPU/IR/Attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/TileGPU/IR/Ops.cpp.inc"
      >();
  addInterfaces<LayoutAliases>();
}

Operation *TileGPUDialect::materializeConstant(OpBuilder &builder,
                                               Attribute value, Type type,
                                               Location loc) {
  return ConstantOp::create(builder, loc, type, cast<TypedAttr>(value));
}

/// Each access must be known to be one of this buffer, to be swizzled alike.
/// Its users have yet to be verified.
static bool staysVisible(Value buffer) {
  for (SmallVector<Value> pending = {buffer}; !pending.empty();)
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (isa<ViewOpInterface, AddressOp, AdvanceOp, AlignOp>(user) &&
          use.getOperandNumber() == 0)
        llvm::append_range(pending, user->getResults());
      else if (!isa<ReadOp, WriteOp, LoadOp, StoreOp, BufferLoadOp,
                    BufferStoreOp, CopyInOp, CopyOutOp, WgmmaOp, LdmatrixOp,
                    StmatrixOp, AsyncCopyOp>(user))
        return false;
    }
  return true;
}

bool joinsCluster(Operation *op) {
  auto barrier = dyn_cast<BarrierOp>(op);
  return isa<AllGatherOp>(op) || (barrier && barrier.getCluster());
}

LogicalResult TileGPUDialect::verifyOperationAttribute(Operation *op,
                                                       NamedAttribute entry) {
  // MLIR verifies an op only after its attributes, whose checks read it.
  if (failed(op->getName().verifyInvariants(op)))
    return failure();
  StringRef name = entry.getName();
  Attribute value = entry.getValue();
  auto expect = [&](bool holds, StringRef what) -> LogicalResult {
    if (holds)
      return success();
    return op->emitOpError() << "expected '" << name << "' to be " << what;
  };
  auto kernel = dyn_cast<KernelOp>(op);
  auto integer = dyn_cast<IntegerAttr>(value);
  int64_t count =
      integer && integer.getType().isSignlessInteger(64) ? integer.getInt() : 0;
  if (name == StagedAttrName)
    return expect(isa<BoolAttr>(value) && isa<KernelOp, ReadOp, WriteOp>(op),
                  "true or false, on a kernel, a read or a write");
  if (name == RelayedAttrName)
    return expect(isa<BoolAttr>(value) && isa<WriteOp>(op),
                  "true or false, on a write");
  if (name == RelayAttrName)
    return expect(isa<UnitAttr>(value) && isa<IfOp>(op), "on a 'tile.if'");
  if (name == ResidentAttrName)
    return expect(kernel && count >= 1 && count <= 32,
                  "from 1 to 32, on a kernel");
  if (name == StagesAttrName)
    return expect(kernel && count >= 1 && count <= 8,
                  "from 1 to 8, on a kernel");
  if (name == MmaAttrName) {
    auto text = dyn_cast<StringAttr>(value);
    return expect(isa<DotOp>(op) && text &&
                      (text == "wgmma" || text == "mma" || text == "fma"),
                  "\"wgmma\", \"mma\" or \"fma\", on a dot");
  }
  bool isFalse = value == BoolAttr::get(getContext(), false);
  if (name == TmaAttrName)
    return expect(isFalse && isa<LoadOp, StoreOp>(op),
                  "false, on a load or a store");
  if (name == PersistentAttrName)
    return expect((isFalse || (count >= 1 && count <= UINT16_MAX)) && kernel,
                  "false, or from 1 to 65535, on a kernel");
  if (name == MulticastAttrName)
    return expect(isFalse && kernel, "false, on a kernel");
  if (name == SwizzledAttrName) {
    auto declare = dyn_cast<DeclareOp>(op);
    return expect(
        declare && declare.getSpace() == Space::Shared &&
            !declare.getIsDynamic() && SwizzledShape::of(declare) &&
            declare.getAt().value_or(0) % SwizzledShape::Alignment == 0 &&
            staysVisible(declare),
        "on a shared buffer [stages, panels, rows, width] at a multiple of "
        "1024, with rows in eights of 32, 64 or 128 bytes, that is only read "
        "and written directly");
  }
  if (name == ProducersAttrName)
    return expect(
        kernel && kernel.isThreadLevel() &&
            !kernel
                 .walk([](Operation *inner) {
                   return WalkResult(failure(joinsCluster(inner)));
                 })
                 .wasInterrupted() &&
            kernel.getThreads()->size() == 1 && count > 0 &&
            count % WarpgroupSize == 0 && countConsumers(kernel) > 0,
        "a multiple of 128, on a kernel with more 'threads' than "
        "that along one axis, and nothing that a whole cluster must reach");
  return op->emitOpError() << "has the unknown attribute " << entry.getName();
}

std::optional<int64_t> getResidentBlocks(KernelOp kernel) {
  auto stated =
      kernel->getAttrOfType<IntegerAttr>(TileGPUDialect::ResidentAttrName);
  return stated ? std::optional(stated.getInt()) : std::nullopt;
}

StringRef getMmaKind(Operation *op) {
  auto kind = op->getAttrOfType<StringAttr>(TileGPUDialect::MmaAttrName);
  return kind ? kind.getValue() : "";
}

bool usesWgmma(Operation *op) { return getMmaKind(op) == "wgmma"; }

/// `[lane 8:4, ...]`. `total` is the product of all sizes so far.
static ParseResult parseFactors(AsmParser &parser, Layout::Factors &factors,
                                int64_t &total) {
  return parser.parseCommaSeparatedList(
      AsmParser::Delimiter::Square, [&]() -> ParseResult {
        SMLoc loc = parser.getCurrentLocation();
        StringRef name;
        int32_t size = 0, stride = 0;
        if (parser.parseKeyword(&name) || parser.parseInteger(size) ||
            parser.parseColon() || parser.parseInteger(stride))
          return failure();
        const auto *owner = llvm::find_if(
            AllOwners, [&](Owner one) { return getName(one) == name; });
        if (owner == AllOwners.end())
          return parser.emitError(
              loc, "expected 'register', 'lane', 'warp' or 'block'");
        if (size < 1 || stride < 1 || (total *= size) > INT32_MAX)
          return parser.emitError(loc,
                                  "expected a positive size and stride, and "
                                  "fewer than 2^31 elements in all");
        factors.push_back({*owner, size, stride});
        return success();
      });
}

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<Layout::Factors> axes;
  Layout::Factors replicas;
  int64_t total = 1;
  if (parser.parseLess() || parser.parseCommaSeparatedList([&] {
        return parseFactors(parser, axes.emplace_back(), total);
      }) ||
      (succeeded(parser.parseOptionalKeyword("replicas")) &&
       parseFactors(parser, replicas, total)) ||
      parser.parseGreater())
    return {};
  Layout layout(axes, replicas);
  if (!layout.isComplete()) {
    parser.emitError(loc, "the factors of each owner must spell each of its "
                          "ids once: every stride is the product of the sizes "
                          "with smaller strides");
    return {};
  }
  return get(parser.getContext(), layout);
}

void LayoutAttr::print(AsmPrinter &printer) const {
  auto printFactors = [&](ArrayRef<Factor> factors) {
    printer << '[';
    llvm::interleaveComma(factors, printer, [&](const Factor &factor) {
      printer << getName(factor.owner) << ' ' << factor.size << ':'
              << factor.stride;
    });
    printer << ']';
  };
  printer << '<';
  llvm::interleaveComma(getValue().getAxes(), printer, printFactors);
  if (!getValue().getReplicas().empty()) {
    printer << " replicas ";
    printFactors(getValue().getReplicas());
  }
  printer << '>';
}

LogicalResult ConvertLayoutOp::verify() {
  if (getLogicalType(getInput().getType()) == getLogicalType(getType()))
    return success();
  return emitOpError() << "can change only the layout, found "
                       << quote(getInput().getType()) << " and "
                       << quote(getType());
}

OpFoldResult ConvertLayoutOp::fold(FoldAdaptor adaptor) {
  if (getInput().getType() == getType())
    return getInput();
  return adaptor.getInput();
}

LogicalResult verifyClusterFits(KernelOp kernel) {
  const TargetDescription &target = TargetDescription::of(kernel);
  if (int64_t(kernel.getCluster().value_or(1)) <= target.maxCluster)
    return success();
  return emitError(kernel.getLoc())
         << "'" << kernel.getEntryName() << "' asks for a cluster of "
         << *kernel.getCluster() << " thread blocks, but " << target.name
         << " has at most " << target.maxCluster;
}

static LogicalResult verifyInCluster(Operation *op) {
  auto kernel = op->getParentOfType<KernelOp>();
  if (kernel && kernel.getCluster() && kernel.isThreadLevel() &&
      kernel.getThreads()->size() == 1)
    return success();
  return op->emitOpError(
      "needs a kernel that states a 'cluster', and 'threads' along one axis");
}

LogicalResult AllGatherOp::verify() {
  if (failed(verifyInCluster(*this)))
    return failure();
  for (Value buffer : getOperands())
    if (auto declare = buffer.getDefiningOp<DeclareOp>();
        !declare || declare.getSpace() != Space::Shared ||
        declare.getIsDynamic() || !declare.getBytes().value_or(0))
      return emitOpError("needs whole shared buffers of constant, positive "
                         "sizes, as 'tile.declare' gives them");
  ViewType part = getFrom().getType();
  SmallVector<Expr> shape =
      toExprs(getContext(),
              int64_t(*(*this)->getParentOfType<KernelOp>().getCluster()));
  llvm::append_range(shape, getShape(part));
  if (Type expected = ViewType::get(part.getElementType(), shape);
      expected != getTo().getType())
    return emitOpError() << "expected to fill " << quote(expected) << ", found "
                         << quote(getTo().getType());
  return success();
}

LogicalResult BarrierOp::verify() {
  return getCluster() ? verifyInCluster(*this) : verifyThreadLevel(*this);
}

LogicalResult ShuffleOp::verify() { return verifyThreadLevel(*this); }

} // namespace tile::gpu
