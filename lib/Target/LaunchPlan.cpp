// Builds launch plans from signatures and host functions.

#include "tile/Target/LaunchPlan.h"

#include "tile/Analysis/Memory.h"
#include "tile/Analysis/ViewAccess.h"
#include "tile/Dialect/Tile/IR/Symbols.h"
#include "tile/Dialect/Tile/IR/Syntax.h"
#include "tile/Support/Number.h"

namespace tile {

using runtime::Formula;

runtime::ElementType toElementType(Type number) {
  if (isa<PointerType>(number))
    return runtime::ElementType::UI64;
  std::string name;
  llvm::raw_string_ostream(name) << number;
  return runtime::lookupElementType(name).value();
}

Formula toFormula(Expr expr, const runtime::Signature &signature) {
  auto convert = [&](Expr operand) { return toFormula(operand, signature); };
  auto combine = [&](Formula::Op op, Formula first, ArrayRef<Expr> rest) {
    for (Expr operand : rest)
      first = Formula::binary(op, std::move(first), convert(operand));
    return first;
  };
  switch (expr.getKind()) {
  case ExprKind::Constant:
    return Formula::constant(expr.getValue());
  case ExprKind::Sum:
  case ExprKind::Product:
    return combine(expr.is(ExprKind::Sum) ? Formula::Op::Add : Formula::Op::Mul,
                   Formula::constant(expr.getValue()), expr.getOperands());
  case ExprKind::FloorDiv:
    return combine(Formula::Op::FloorDiv, convert(expr.getLhs()),
                   expr.getRhs());
  case ExprKind::Mod:
    return combine(Formula::Op::Mod, convert(expr.getLhs()), expr.getRhs());
  case ExprKind::Min:
    return combine(Formula::Op::Min, convert(expr.getLhs()), expr.getRhs());
  case ExprKind::Max:
    return combine(Formula::Op::Max, convert(expr.getLhs()), expr.getRhs());
  default:
    auto symbol =
        llvm::find_if(signature.symbols, [&](const runtime::Symbol &one) {
          return one.name == expr.getName();
        });
    assert(symbol != signature.symbols.end() && "not a launch symbol");
    return Formula::slot(symbol - signature.symbols.begin());
  }
}

/// A pointer of another type still leads to the same argument.
static Value getRootThroughCasts(Value pointer) {
  while (isa_and_present<AlignOp, AdvanceOp, ReinterpretOp>(
      pointer.getDefiningOp()))
    pointer = pointer.getDefiningOp()->getOperand(0);
  return isNumber(pointer.getType()) ? Value() : getRoot(pointer);
}

/// Marks what the ops of `function` may do to each argument.
static void markEffects(SignatureOpInterface function,
                        runtime::Signature &signature) {
  // A pointer of unknown origin may lead to any of these.
  DenseSet<Value> escaping;
  for (Value argument : function.getBody().getArguments())
    if (SmallVector<Operation *> unused;
        isa<ViewType, PointerType>(argument.getType()) &&
        failed(findAccesses(argument, unused)))
      escaping.insert(argument);
  function->walk([&](MemoryEffectOpInterface op) {
    SmallVector<MemoryEffects::EffectInstance> effects;
    op.getEffects(effects);
    for (const MemoryEffects::EffectInstance &effect : effects) {
      // Inline assembly reaches the arguments whose addresses it is given.
      SmallVector<Value> targets(op->getOperands());
      if (effect.getValue())
        targets = {effect.getValue()};
      for (Value target : targets) {
        if (!isa<ViewType, PointerType>(target.getType()))
          continue;
        Value root = getRootThroughCasts(target);
        for (auto [argument, parameter] : llvm::zip_equal(
                 function.getBody().getArguments(), signature.parameters))
          if (root ? root == argument : escaping.contains(argument))
            parameter.addAccess(isa<MemoryEffects::Read>(effect.getEffect()),
                                isa<MemoryEffects::Write>(effect.getEffect()),
                                isa<AtomicOpInterface>(*op));
      }
    }
  });
}

runtime::Signature buildSignature(SignatureOpInterface function) {
  using Source = runtime::Symbol::Source;
  constexpr Source Sources[] = {Source::Size, Source::Stride, Source::Address,
                                Source::Value};
  runtime::Signature signature;
  for (auto [symbol, source] : getLaunchSymbols(function))
    signature.symbols.push_back({symbol.getName().str(), Sources[source.kind],
                                 source.argument, source.axis});

  using Kind = runtime::Parameter::Kind;
  SmallVector<Expr> facts = toExprs(function.getFactsAttr());
  for (auto [position, type] :
       llvm::enumerate(function.getFunctionType().getInputs())) {
    runtime::Parameter parameter{
        function.getArgName(position).str(),
        isa<ViewType, PointerType>(type) ? Kind::View : Kind::Scalar,
        toElementType(getElementType(type))};
    for (Expr size : getShape(type))
      parameter.sizes.push_back({toFormula(size, signature), size.str()});
    auto pointer = dyn_cast<PointerType>(type);
    parameter.isPointer = bool(pointer);
    if (pointer && pointer.getAlignment())
      facts.push_back(
          isMultiple(getAddressSymbol(function.getContext(), parameter.name),
                     pointer.getAlignment()));
    signature.parameters.push_back(std::move(parameter));
  }
  markEffects(function, signature);

  for (Expr fact : facts) {
    std::string text;
    llvm::raw_string_ostream os(text);
    printCondition(os, fact);
    signature.conditions.push_back({toFormula(fact, signature), text});
  }
  return signature;
}

static std::vector<Formula> toFormulas(ArrayAttr exprs,
                                       const runtime::Signature &signature) {
  std::vector<Formula> formulas;
  for (Expr expr : toExprs(exprs))
    formulas.push_back(toFormula(expr, signature));
  return formulas;
}

SmallVector<DeclareOp> getWorkspaces(KernelOp kernel) {
  return llvm::filter_to_vector(kernel.getOps<DeclareOp>(),
                                [](DeclareOp op) { return op.isWorkspace(); });
}

unsigned getWorkspaceNumber(DeclareOp workspace) {
  SmallVector<DeclareOp> all =
      getWorkspaces(workspace->getParentOfType<KernelOp>());
  return llvm::find(all, workspace) - all.begin();
}

std::string describeFailure(AssertOp op) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (auto place = op.getLoc()->findInstanceOf<FileLineColLoc>())
    os << place.getFilename().getValue() << ':' << place.getLine() << ':'
       << place.getColumn() << ": ";
  os << "error: 'tile.assert' fails: " << op.getMessage();
  return text;
}

SmallVector<Expr> getByteFactors(DeclareOp buffer) {
  SmallVector<Expr> factors = getStoredShape(buffer);
  factors.push_back(Expr::getConstant(
      buffer.getContext(),
      NumberFormat::of(buffer.getType().getElementType()).getBytes()));
  return factors;
}

runtime::WorkspacePlan buildWorkspacePlan(ArrayRef<Expr> factors,
                                          const runtime::Signature &signature) {
  runtime::WorkspacePlan plan;
  for (Expr factor : factors)
    plan.factors.push_back(toFormula(factor, signature));
  return plan;
}

Expr getDynamicBufferBytes(KernelOp kernel) {
  for (DeclareOp op : kernel.getOps<DeclareOp>()) {
    if (!op.getIsDynamic() || op.isWorkspace())
      continue;
    SmallVector<Expr> sizes = getByteFactors(op);
    Expr bytes = sizes.pop_back_val();
    // Saturated far above any shared memory, so that no size wraps to a small
    // one.
    for (Expr size : sizes)
      bytes = min(bytes * max(min(size, INT32_MAX), 0), INT32_MAX);
    return bytes;
  }
  return {};
}

runtime::KernelPlan buildKernelPlan(KernelOp kernel) {
  runtime::KernelPlan plan{kernel.getSymName().str(), buildSignature(kernel)};
  if (kernel.getGrid()) {
    plan.grid.emplace().fill(Formula::constant(1));
    llvm::copy(toFormulas(kernel.getGridAttr(), plan.signature),
               plan.grid->begin());
  }
  if (kernel.isThreadLevel() && !kernel.getThreads()->empty()) {
    plan.block.emplace().fill(1);
    llvm::copy(*kernel.getThreads(), plan.block->begin());
  }
  if (kernel.isThreadLevel())
    plan.cluster = int64_t(kernel.getCluster().value_or(0));
  if (Expr bytes = getDynamicBufferBytes(kernel))
    plan.dynamicBufferBytes = toFormula(bytes, plan.signature);
  plan.steps = toFormulas(kernel.getStepsAttr(), plan.signature);
  for (DeclareOp workspace : getWorkspaces(kernel))
    plan.workspaces.push_back(
        buildWorkspacePlan(getByteFactors(workspace), plan.signature));
  return plan;
}

static runtime::HostCall::Operand
toOperand(Value value, const runtime::Signature &signature) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return runtime::HostCall::Forwarded{argument.getArgNumber()};
  if (auto index = value.getDefiningOp<IndexOp>())
    return toFormula(index.getExpr(), signature);
  Bits bits = toBits(getConstant(value));
  return runtime::Scalar::load(toElementType(value.getType()), &bits);
}

runtime::HostPlan buildHostPlan(HostOp host) {
  runtime::HostPlan plan{buildSignature(host), {}};
  for (LaunchOp launch : host.getOps<LaunchOp>()) {
    runtime::HostCall call{launch.getKernel().str(), {}};
    for (Value argument : launch.getArguments())
      call.operands.push_back(toOperand(argument, plan.signature));
    call.grid = toFormulas(launch.getGridAttr(), plan.signature);
    call.block = toFormulas(launch.getBlockAttr(), plan.signature);
    call.cluster = toFormulas(launch.getClusterAttr(), plan.signature);
    if (launch.getShared())
      call.sharedBytes = toFormula(launch.getSharedAttr(), plan.signature);
    plan.calls.push_back(std::move(call));
  }
  return plan;
}

} // namespace tile
