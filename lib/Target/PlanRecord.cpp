// The record of a plan is the kernel less its body, plus what the body and its
// conversion add. Reading it rebuilds that kernel, and so reuses its verifier.

#include "tile/Target/PlanRecord.h"

#include "tile/Dialect/Tile/IR/Symbols.h"
#include "tile/Runtime/Tensor.h"
#include "tile/Target/LaunchPlan.h"

#include "mlir/IR/Verifier.h"

namespace tile {

using runtime::MachineParameter;

/// In the order of MachineParameter::Kind.
constexpr StringLiteral KindNames[] = {
    "pointer",      "scalar",       "slot",      "program_base", "grid_size",
    "failure_word", "failure_base", "workspace", "tensor_map"};

static bool canEvaluate(KernelOp kernel, ArrayRef<Expr> exprs) {
  llvm::MapVector<Expr, SymbolSource> symbols = getLaunchSymbols(kernel);
  return llvm::none_of(exprs, [&](Expr expr) {
    return expr.contains([&](Expr part) {
      return part.getOperands().empty() && !part.asConstant() &&
             !symbols.contains(part);
    });
  });
}

bool hasLaunchSymbolsOnly(KernelOp kernel) {
  SmallVector<Expr> exprs = toExprs(kernel.getGridAttr());
  llvm::append_range(exprs, toExprs(kernel.getStepsAttr()));
  llvm::append_range(exprs, toExprs(kernel.getFactsAttr()));
  for (Type type : kernel.getArgumentTypes())
    llvm::append_range(exprs, getShape(type));
  if (Expr bytes = getDynamicBufferBytes(kernel))
    exprs.push_back(bytes);
  for (DeclareOp workspace : getWorkspaces(kernel))
    exprs.append(getByteFactors(workspace));
  return canEvaluate(kernel, exprs);
}

void recordPlan(Operation *function, KernelOp kernel,
                const runtime::Signature &signature,
                const MachineNeeds &needs) {
  Builder b(kernel.getContext());
  SmallVector<bool> reads, writes, atomics;
  for (const runtime::Parameter &parameter : signature.parameters) {
    reads.push_back(parameter.isRead);
    writes.push_back(parameter.isWritten);
    atomics.push_back(parameter.isAtomicOnly);
  }
  auto toText = [&](MachineParameter one) -> Attribute {
    return b.getStringAttr(KindNames[size_t(one.kind)] + " " +
                           Twine(one.index));
  };
  auto toTexts = [&](ArrayRef<MachineParameter> all) {
    return b.getArrayAttr(llvm::map_to_vector(all, toText));
  };
  SmallVector<NamedAttribute> record = {
      {"kernel", kernel->getPropertiesAsAttribute()},
      {"parameters", toTexts(needs.parameters)},
      {"reads", b.getDenseBoolArrayAttr(reads)},
      {"shared_bytes", b.getI64IntegerAttr(needs.sharedBytes)},
      {"writes", b.getDenseBoolArrayAttr(writes)}};
  if (Expr bytes = getDynamicBufferBytes(kernel))
    record.emplace_back("dynamic_buffer_bytes", bytes);
  SmallVector<Attribute> workspaces;
  for (DeclareOp workspace : getWorkspaces(kernel))
    workspaces.push_back(
        toArrayAttr(b.getContext(), getByteFactors(workspace)));
  if (!workspaces.empty())
    record.emplace_back("workspaces", b.getArrayAttr(workspaces));
  SmallVector<Attribute> maps;
  for (const TensorMapNeed &map : needs.tensorMaps)
    maps.push_back(b.getDictionaryAttr(
        {{"box", map.box},
         {"element_bytes", b.getI64IntegerAttr(map.elementBytes)},
         {"memory", toText(map.memory)},
         {"sizes", map.sizes},
         {"strides", map.strides},
         {"written", b.getBoolAttr(map.isWritten)}}));
  if (!maps.empty())
    record.emplace_back("tensor_maps", b.getArrayAttr(maps));
  if (const auto &light = needs.light)
    record.emplace_back(
        "light", b.getDictionaryAttr(
                     {{"name", b.getStringAttr(light->name)},
                      {"parameters", toTexts(light->parameters)},
                      {"shared_bytes", b.getI64IntegerAttr(light->sharedBytes)},
                      {"steps", b.getDenseI64ArrayAttr(light->steps)},
                      {"threads", b.getI64IntegerAttr(light->threads)}}));
  if (llvm::is_contained(atomics, true))
    record.emplace_back("atomics", b.getDenseBoolArrayAttr(atomics));
  if (needs.threadBytes)
    record.emplace_back("thread_bytes", b.getI64IntegerAttr(needs.threadBytes));
  if (needs.pauses)
    record.emplace_back("pauses", b.getUnitAttr());
  if (!needs.failures.empty())
    record.emplace_back(
        "failures",
        b.getStrArrayAttr(llvm::to_vector_of<StringRef>(needs.failures)));
  function->setAttr(PlanAttrName, b.getDictionaryAttr(record));
}

/// Adds a kernel with `properties` and an empty body to `module`. Null, after
/// an error, unless it is valid.
static KernelOp rebuildKernel(ModuleOp module, DictionaryAttr properties,
                              EmitErrorFn emitError) {
  Location loc = module.getLoc();
  OperationState state(loc, KernelOp::getOperationName());
  Block &body = state.addRegion()->emplaceBlock();
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  auto kernel = cast<KernelOp>(builder.create(state));
  if (failed(kernel->setPropertiesFromAttribute(properties, emitError)))
    return {};
  if (TypeAttr type = kernel.getFunctionTypeAttr();
      type && isa<FunctionType>(type.getValue()))
    for (Type input : kernel.getArgumentTypes())
      body.addArgument(input, loc);
  builder.setInsertionPointToEnd(&body);
  ReturnOp::create(builder, loc, ValueRange());
  return succeeded(verify(kernel)) ? kernel : KernelOp();
}

/// Nothing unless `attr` names a parameter that a launch by `plan` has.
static std::optional<MachineParameter>
parseParameter(Attribute attr, const runtime::KernelPlan &plan) {
  const runtime::Signature &signature = plan.signature;
  auto text = dyn_cast<StringAttr>(attr);
  auto [name, number] = (text ? text.getValue() : "").split(' ');
  const auto *kind = llvm::find(KindNames, name);
  MachineParameter parameter{MachineParameter::Kind(kind - KindNames)};
  if (kind == std::end(KindNames) || number.getAsInteger(10, parameter.index))
    return std::nullopt;
  using enum MachineParameter::Kind;
  bool isValid =
      parameter.index < (parameter.kind == Slot ? signature.symbols.size() : 3);
  if (parameter.kind == Pointer || parameter.kind == Scalar)
    isValid = parameter.index < signature.parameters.size() &&
              (signature.parameters[parameter.index].kind ==
               runtime::Parameter::Kind::View) == (parameter.kind == Pointer);
  if (parameter.kind == FailureWord || parameter.kind == FailureBase)
    isValid = !plan.failures.empty();
  if (parameter.kind == Workspace)
    isValid = parameter.index < plan.workspaces.size();
  if (parameter.kind == TensorMap)
    isValid = parameter.index < plan.tensorMaps.size();
  return isValid ? std::optional(parameter) : std::nullopt;
}

/// Nothing unless `attr` is a list of expressions that a launch can evaluate.
static std::optional<SmallVector<Expr>> parseExprs(Attribute attr,
                                                   KernelOp kernel) {
  auto list = dyn_cast_if_present<ArrayAttr>(attr);
  if (!list || !llvm::all_of(list, llvm::IsaPred<Expr>) ||
      !canEvaluate(kernel, toExprs(list)))
    return std::nullopt;
  return toExprs(list);
}

static std::optional<runtime::TensorMapPlan>
parseTensorMap(Attribute attr, KernelOp kernel,
               const runtime::KernelPlan &plan) {
  auto record = dyn_cast<DictionaryAttr>(attr);
  if (!record || !record.contains("memory"))
    return std::nullopt;
  using enum MachineParameter::Kind;
  auto box = record.getAs<DenseI64ArrayAttr>("box");
  auto written = record.getAs<BoolAttr>("written");
  auto memory = parseParameter(record.get("memory"), plan);
  auto sizes = parseExprs(record.get("sizes"), kernel),
       strides = parseExprs(record.get("strides"), kernel);
  auto element = record.getAs<IntegerAttr>("element_bytes");
  auto bytes =
      int64_t(element ? element.getValue().getLimitedValue(INT32_MAX) : 0);
  if (!box || !llvm::is_contained({1, 2, 4, 8}, bytes) || !written || !memory ||
      (memory->kind != Pointer && memory->kind != Workspace) || !sizes ||
      !strides || sizes->size() != strides->size() || sizes->size() < 2 ||
      sizes->size() > runtime::MaxTensorAxes ||
      size_t(box.size()) != sizes->size() ||
      llvm::any_of(box.asArrayRef(),
                   [](int64_t side) { return side < 1 || side > 256; }) ||
      !llvm::is_contained({32, 64, 128}, box[0] * bytes))
    return std::nullopt;
  runtime::TensorMapPlan map{
      *memory, bytes, {}, {}, box.asArrayRef().vec(), written.getValue()};
  for (auto [size, stride] : llvm::zip_equal(*sizes, *strides)) {
    map.sizes.push_back(toFormula(size, plan.signature));
    map.strides.push_back(toFormula(stride, plan.signature));
  }
  return map;
}

static std::optional<runtime::LightEntry>
parseLightEntry(DictionaryAttr record, const runtime::KernelPlan &plan) {
  auto name = record.getAs<StringAttr>("name");
  auto parameters = record.getAs<ArrayAttr>("parameters");
  auto bytes = record.getAs<IntegerAttr>("shared_bytes"),
       threads = record.getAs<IntegerAttr>("threads");
  auto steps = record.getAs<DenseI64ArrayAttr>("steps");
  if (!name || !parameters || !bytes || !threads || !steps ||
      !llvm::is_sorted(steps.asArrayRef()))
    return std::nullopt;
  runtime::LightEntry entry{
      name.str(),
      steps.asArrayRef().vec(),
      int64_t(threads.getValue().getLimitedValue(INT32_MAX)),
      int64_t(bytes.getValue().getLimitedValue(INT32_MAX)),
      {}};
  for (Attribute attr : parameters) {
    std::optional<MachineParameter> parameter = parseParameter(attr, plan);
    if (!parameter)
      return std::nullopt;
    entry.parameters.push_back(*parameter);
  }
  return entry;
}

static FailureOr<RecordedKernel> readPlan(Operation *function) {
  auto emitMalformed = [&] {
    return emitError(function->getLoc())
           << "malformed '" << PlanAttrName << "': ";
  };
  auto record = function->getAttrOfType<DictionaryAttr>(PlanAttrName);
  auto entry =
      function->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
  auto properties = record.getAs<DictionaryAttr>("kernel");
  auto parameters = record.getAs<ArrayAttr>("parameters");
  auto reads = record.getAs<DenseBoolArrayAttr>("reads");
  auto writes = record.getAs<DenseBoolArrayAttr>("writes");
  auto sharedBytes = record.getAs<IntegerAttr>("shared_bytes");
  if (!entry || !properties || !parameters || !reads || !writes || !sharedBytes)
    return emitMalformed()
           << "expected 'kernel', 'parameters', 'reads', 'writes' and "
              "'shared_bytes', on a function";

  OwningOpRef<ModuleOp> scratch = ModuleOp::create(function->getLoc());
  KernelOp kernel = rebuildKernel(*scratch, properties, emitMalformed);
  if (!kernel)
    return failure();
  auto atomics = record.getAs<DenseBoolArrayAttr>("atomics");
  auto dynamicBytes = record.getAs<Expr>("dynamic_buffer_bytes");
  if (!hasLaunchSymbolsOnly(kernel) ||
      (dynamicBytes && !canEvaluate(kernel, dynamicBytes)) ||
      (atomics && atomics.size() != kernel.getNumArguments()) ||
      reads.size() != kernel.getNumArguments() ||
      writes.size() != kernel.getNumArguments())
    return emitMalformed() << "it does not fit the kernel's arguments";

  runtime::KernelPlan plan = buildKernelPlan(kernel);
  plan.entry = entry.str();
  plan.sharedBytes = sharedBytes.getValue().getLimitedValue(INT32_MAX);
  if (auto bytes = record.getAs<IntegerAttr>("thread_bytes"))
    plan.threadBytes = bytes.getValue().getLimitedValue(INT32_MAX);
  plan.pauses = record.contains("pauses");
  if (dynamicBytes)
    plan.dynamicBufferBytes = toFormula(dynamicBytes, plan.signature);
  if (auto workspaces = record.getAs<ArrayAttr>("workspaces"))
    for (Attribute attr : workspaces) {
      auto factors = parseExprs(attr, kernel);
      if (!factors)
        return emitMalformed() << "a workspace cannot have the sizes " << attr;
      plan.workspaces.push_back(buildWorkspacePlan(*factors, plan.signature));
    }
  if (auto maps = record.getAs<ArrayAttr>("tensor_maps"))
    for (Attribute attr : maps) {
      auto map = parseTensorMap(attr, kernel, plan);
      if (!map)
        return emitMalformed() << "this is no tensor map: " << attr;
      plan.tensorMaps.push_back(std::move(*map));
    }
  for (auto [index, parameter] : llvm::enumerate(plan.signature.parameters)) {
    parameter.isRead = reads[index];
    parameter.isWritten = writes[index];
    parameter.isAtomicOnly = atomics && atomics[index];
  }
  if (auto failures = record.getAs<ArrayAttr>("failures"))
    for (Attribute failure : failures)
      if (auto message = dyn_cast<StringAttr>(failure))
        plan.failures.push_back(message.str());
  for (Attribute attr : parameters) {
    std::optional<MachineParameter> parameter = parseParameter(attr, plan);
    if (!parameter)
      return emitMalformed() << "the kernel has no parameter " << attr;
    plan.parameters.push_back(*parameter);
  }
  if (auto light = record.getAs<DictionaryAttr>("light");
      light && !(plan.light = parseLightEntry(light, plan)))
    return emitMalformed() << "this is no entry for steps: " << light;
  return RecordedKernel{{kernel.getEntryName().str(), std::move(plan)},
                        kernel.getGridAttr(),
                        kernel.getStepsAttr()};
}

FailureOr<std::vector<RecordedKernel>> readPlans(ModuleOp module) {
  if (module.getBody()->empty())
    return emitError(module.getLoc(), "the program has no kernel");
  std::vector<RecordedKernel> kernels;
  for (Operation &op : *module.getBody()) {
    if (op.getName().getDialectNamespace() != "llvm")
      return op.emitOpError("is outside any kernel");
    if (!op.hasAttr(PlanAttrName))
      continue;
    FailureOr<RecordedKernel> kernel = readPlan(&op);
    if (failed(kernel))
      return failure();
    kernels.push_back(std::move(*kernel));
  }
  return kernels;
}

} // namespace tile
