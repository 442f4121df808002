// Promotion across yields. What does not promote is left for the verifier.

#include "JoinedValues.h"

#include "OpSupport.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <map>

namespace tile {

/// The promotion of two numbers, or of two tiles of one shape; otherwise null.
static Type getCommonType(Value a, Type b) {
  auto isData = [](Type type) {
    return isNumber(type) || isa<TileType, LiteralType>(type);
  };
  if (!isData(a.getType()) || !isData(b))
    return {};
  Type element = promote(getElementType(a.getType()), getElementType(b), {});
  if (!element)
    return {};
  element = getDefaultType(element);
  // Nothing is verified yet, so the constant may lack its value.
  auto constant = a.getDefiningOp<ConstantOp>();
  auto literal = dyn_cast_if_present<IntegerAttr>(
      constant ? constant.getValueAttr() : nullptr);
  if (literal && isa<LiteralType>(a.getType()) && element.isIntOrIndex() &&
      !fitsIn(literal.getValue(), element))
    return {};
  Type common = withElementType(b, element);
  return withElementType(a.getType(), element) == common ? common : Type();
}

/// Names the location of each cast that this file adds, so that an enclosing
/// loop can tell it from the author's when it widens the operand.
constexpr StringLiteral Implicit = "promotion";

/// `value` as it was before it was promoted.
static Value getOriginal(Value value) {
  auto cast = value.getDefiningOp<CastOp>();
  auto name = cast && cast->getNumOperands() == 1
                  ? dyn_cast<NameLoc>(cast.getLoc())
                  : NameLoc();
  return name && name.getName() == Implicit ? cast.getInput() : value;
}

/// `value`, or a cast of it that takes the place of any earlier promotion.
static Value promoteTo(Value value, Type type, OpBuilder builder,
                       Location loc) {
  if (getOriginal(value) != value)
    value.setType(type);
  if (value.getType() == type)
    return value;
  return CastOp::create(
      builder, NameLoc::get(builder.getStringAttr(Implicit), loc), type, value);
}

static void promoteOperand(OpOperand &operand, Type type) {
  Operation *op = operand.getOwner();
  if (getCommonType(getOriginal(operand.get()), type) == type)
    operand.set(promoteTo(operand.get(), type, OpBuilder(op), op->getLoc()));
}

/// A loop that is being parsed has no place yet, but any point after the
/// definition of its `start` will do.
static OpBuilder getBuilderAfter(Value start) {
  OpBuilder builder(start.getContext());
  builder.setInsertionPointAfterValue(start);
  return builder;
}

ParseResult parseCarriedType(OpAsmParser &parser, Value &start) {
  SMLoc loc = parser.getCurrentLocation();
  Type type = getDefaultType(start.getType());
  if (succeeded(parser.parseOptionalColon()) && parseShortType(parser, type))
    return failure();
  if (type == start.getType())
    return success();
  if (isNumber(type))
    type = withElementType(start.getType(), type);
  if (getCommonType(start, type) != type)
    return parser.emitError(loc)
           << "a start of type " << quote(getDefaultType(start.getType()))
           << " does not promote to " << quote(type);
  start = promoteTo(start, type, getBuilderAfter(start),
                    parser.getEncodedSourceLoc(loc));
  return success();
}

void promoteJoined(Region &first, Region &second) {
  auto a = dyn_cast<YieldOp>(first.back().back()),
       b = dyn_cast<YieldOp>(second.back().back());
  // A region that ends in an exit gives nothing.
  a = a ? a : b;
  b = b ? b : a;
  if (!a)
    return;
  for (auto [left, right] : llvm::zip(a->getOpOperands(), b->getOpOperands())) {
    Value one = getOriginal(left.get()), other = getOriginal(right.get());
    Type common = getCommonType(one, other.getType());
    if (!common || !getCommonType(other, one.getType()))
      continue;
    promoteOperand(left, common);
    promoteOperand(right, common);
  }
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

/// Adds the ops that give the next values of a loop. `region` is its body, or
/// is nested in that with no loop between.
static void findExits(Region &region, bool isBody,
                      SmallVectorImpl<Operation *> &exits) {
  for (Operation &op : region.getOps()) {
    if (isa<IfOp, LetOp>(op))
      for (Region &inner : op.getRegions())
        findExits(inner, /*isBody=*/false, exits);
    if (isa<BreakOp, ContinueOp>(op) || (isBody && isa<YieldOp>(op)))
      exits.push_back(&op);
  }
}

/// The result types of `op`, which has no region, for the types that its
/// operands have now. None if they stay, or if the verifier has to complain.
static SmallVector<Type> inferResults(Operation *op) {
  MLIRContext *context = op->getContext();
  ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
  SmallVector<Type> types;
  if (auto derived = dyn_cast<InferTypeOpInterface>(op))
    return succeeded(derived.inferReturnTypes(
               context, std::nullopt, op->getOperands(),
               op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
               op->getRegions(), types))
               ? types
               : SmallVector<Type>();
  auto emit = errorAt(op);
  Type first = op->getOperand(0).getType(), compute;
  Type like =
      TypeSwitch<Operation *, Type>(op)
          .Case([&](ElementwiseOpInterface known) {
            return inferElementwise(known.getOpcode(), op->getOperandTypes(),
                                    emit, compute);
          })
          .Case([&](ReduceOp reduce) {
            return ReduceOp::infer(context, emit, reduce.getCombinerAttr(),
                                   first, reduce.getAxesAttr(),
                                   reduce.getKeepAttr());
          })
          .Case([&](ScanOp scan) {
            return ReduceOp::infer(
                context, emit, scan.getCombinerAttr(), first,
                DenseI64ArrayAttr::get(context, int64_t(scan.getAxis())), {});
          })
          .Case([&](DotOp dot) {
            return DotOp::infer(context, emit, first, dot.getRhs().getType());
          })
          .Case<BroadcastOp, GatherOp, PackOp, ExtractOp, ReshapeOp,
                ExtractSliceOp, InsertSliceOp>([&](auto) { return first; })
          .Default([&](Operation *) {
            // So it is for the ops that only move values among threads.
            return isa_and_present<TileDialect>(op->getDialect()) ? Type()
                                                                  : first;
          });
  if (like && op->getNumResults() == 1)
    types.push_back(
        withElementType(op->getResult(0).getType(), getElementType(like)));
  return types;
}

namespace {
/// Spreads wider types through the body of a loop. Ops are revisited in source
/// order, and only when an operand has changed. This ends, as a carried value
/// only moves up the promotion table.
class Widener {
public:
  Widener(Region &body, size_t count) : body(body), count(count) {}

  void run(ArrayRef<Operation *> exits) {
    for (Operation *exit : exits)
      visitExit(exit);
    while (!pending.empty())
      visit(pending.extract(pending.begin()).mapped());
    for (Operation *loop : innerLoops) {
      SmallVector<Operation *> inner;
      findExits(loop->getRegion(0), /*isBody=*/true, inner);
      for (auto [start, type] :
           llvm::zip(loop->getOpOperands().take_back(loop->getNumResults()),
                     loop->getResultTypes()))
        promoteOperand(start, type);
      for (Operation *exit : inner)
        for (auto [operand, type] :
             llvm::zip(exit->getOpOperands(), loop->getResultTypes()))
          promoteOperand(operand, type);
    }
  }

private:
  void setType(Value value, Type type) {
    if (value.getType() == type)
      return;
    value.setType(type);
    if (positions.empty())
      body.walk(
          [&](Operation *op) { positions.try_emplace(op, positions.size()); });
    for (Operation *user : value.getUsers())
      pending.emplace(positions.lookup(user), user);
  }

  void widen(BlockArgument carried, Value next) {
    if (Type common = getCommonType(getOriginal(next), carried.getType()))
      setType(carried, common);
  }

  /// `loop` is null for the one that is being parsed.
  void widenLoop(Operation *loop, ValueRange next) {
    auto carried =
        loop
            ? loop->getRegion(0).getArguments().take_back(loop->getNumResults())
            : body.getArguments().take_back(count);
    for (auto [argument, value] : llvm::zip(carried, next))
      widen(argument, value);
    if (!loop)
      return;
    innerLoops.insert(loop);
    for (auto [result, argument] : llvm::zip(loop->getResults(), carried))
      setType(result, argument.getType());
  }

  void visitExit(Operation *exit) {
    Operation *parent = exit->getParentOp();
    while (!isa<YieldOp>(exit) && isa_and_present<IfOp, LetOp>(parent))
      parent = parent->getParentOp();
    if (!parent || isa<LoopLikeOpInterface>(parent))
      return widenLoop(parent, exit->getOperands());
    if (isa<IfOp>(parent))
      promoteJoined(parent->getRegion(0), parent->getRegion(1));
    if (isa<IfOp, LetOp, MaskedOp>(parent))
      for (auto [result, type] :
           llvm::zip(parent->getResults(), exit->getOperandTypes()))
        setType(result, type);
  }

  void visit(Operation *op) {
    if (isa<CastOp>(op)) {
      if (getOriginal(op->getResult(0)) != op->getResult(0))
        for (Operation *user : op->getUsers())
          pending.emplace(positions.lookup(user), user);
    } else if (isa<YieldOp, BreakOp, ContinueOp>(op)) {
      visitExit(op);
    } else if (auto loop = dyn_cast<LoopLikeOpInterface>(op)) {
      widenLoop(loop, op->getOperands().take_back(op->getNumResults()));
    } else if (auto let = dyn_cast<LetOp>(op)) {
      for (auto [name, value] :
           llvm::zip(let.getBody().getArguments(), let.getValues()))
        setType(name, value.getType());
    } else if (op->getNumRegions() == 0 || op->getRegion(0).empty()) {
      for (auto [result, type] : llvm::zip(op->getResults(), inferResults(op)))
        setType(result, type);
    }
  }

  Region &body;
  size_t count;
  DenseMap<Operation *, unsigned> positions;
  std::map<unsigned, Operation *> pending;
  llvm::SetVector<Operation *> innerLoops;
};
} // namespace

/// Ops in the generic form are not verified yet, and may lack any of their
/// parts.
static bool isWellFormed(Region &body) {
  ScopedDiagnosticHandler silence(body.front().back().getContext(),
                                  [](Diagnostic &) {});
  WalkResult result = body.walk<WalkOrder::PreOrder>([](Operation *op) {
    bool isExit = isa<YieldOp, BreakOp, ContinueOp, ReturnOp>(op);
    return WalkResult(isExit ? success(op->getNumRegions() == 0)
                             : op->getName().verifyInvariants(op));
  });
  return !result.wasInterrupted();
}

void promoteCarried(Region &body, MutableArrayRef<Value> starts) {
  SmallVector<Operation *> exits;
  findExits(body, /*isBody=*/true, exits);
  auto carried = body.getArguments().take_back(starts.size());
  auto widens = [&](Operation *exit) {
    return llvm::any_of(llvm::zip(exit->getOperands(), carried), [](auto pair) {
      auto [next, argument] = pair;
      Type common = getCommonType(next, argument.getType());
      return common && common != argument.getType();
    });
  };
  if (llvm::any_of(exits, widens) && isWellFormed(body))
    Widener(body, starts.size()).run(exits);

  for (auto [start, argument] : llvm::zip_equal(starts, carried))
    start = promoteTo(start, argument.getType(), getBuilderAfter(start),
                      argument.getLoc());
  for (Operation *exit : exits)
    for (auto [operand, argument] : llvm::zip(exit->getOpOperands(), carried))
      promoteOperand(operand, argument.getType());
}

} // namespace tile
