// --tile-check-each

#include "tile/Check/CheckEach.h"

#include "Reproducer.h"

#include "tile/Check/Check.h"
#include "tile/Target/LaunchPlan.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <list>

namespace tile {

using runtime::Arguments;
using runtime::Signature;

namespace {
/// A kernel after some passes, and its source under the same meta binding.
struct Twins {
  Interpreter lowered, source;
};

/// One input, and what the source makes of it.
struct Trial {
  /// None for the caller's arguments.
  std::optional<uint64_t> seed;
  HostArguments input, expected;
  ErrorBounds bounds;
};
using Trials = std::list<Trial>;

using Runner = function_ref<LogicalResult(Arguments, ErrorBounds *)>;

class CheckEach : public PassInstrumentation {
public:
  explicit CheckEach(CheckEachOptions options) : options(options) {}

  void runBeforePass(Pass *, Operation *op) override;
  void runAfterPass(Pass *pass, Operation *op) override;
  void runAfterPassFailed(Pass *, Operation *) override { --depth; }

private:
  LogicalResult check(ModuleOp module, Operation *changed);
  LogicalResult checkKernel(KernelOp kernel);
  LogicalResult checkHost(HostOp host);

  KernelOp findSource(KernelOp kernel);
  /// Gives nothing if the kernel cannot be checked.
  FailureOr<std::optional<Twins>> prepare(KernelOp kernel);
  LogicalResult addTrial(Trials &trials, SignatureOpInterface function,
                         const Signature &signature,
                         std::optional<uint64_t> seed, Runner source,
                         const llvm::StringMap<int64_t> &fixed = {});
  LogicalResult addTrials(Trials &trials, KernelOp kernel, const Twins &twins);
  LogicalResult runTrials(const Trials &trials, SignatureOpInterface function,
                          const Signature &signature, Runner lowered);
  /// Adds the inputs and a reproducer to an error.
  void explain(InFlightDiagnostic &error, const Signature &signature,
               const Trial &trial);
  /// Says so once for each message. With the caller's arguments, it fails.
  LogicalResult skip(Location loc, const Twine &message);

  CheckEachOptions options;
  OwningOpRef<ModuleOp> original;
  /// Of the module as it was last checked. Most passes change nothing.
  std::optional<OperationFingerPrint> fingerprint;
  /// By entry name, meta binding and facts.
  DenseMap<std::tuple<Attribute, Attribute, Attribute>, Trials> cache;
  llvm::StringSet<> remarks;
  std::string passName;
  /// The text of each outermost pass that has begun since `original`.
  SmallVector<std::string> passes;
  unsigned depth = 0;
};
} // namespace

/// The error with which a run fails, held back from the user.
static std::optional<Diagnostic>
captureFault(MLIRContext *context, function_ref<LogicalResult()> run) {
  std::optional<Diagnostic> fault;
  ScopedDiagnosticHandler handler(
      context, [&](Diagnostic &diagnostic) { fault = std::move(diagnostic); });
  return succeeded(run()) ? std::nullopt : std::move(fault);
}

static void copyNotes(const Diagnostic &from, InFlightDiagnostic &to) {
  for (const Diagnostic &note : from.getNotes())
    to.attachNote(note.getLocation()) << note.str();
}

/// `M = 3, N = 7 (seed 0)`.
static std::string describe(const Signature &signature, const Trial &trial) {
  using Source = runtime::Symbol::Source;
  runtime::Slots values;
  signature.admits(trial.input.get(), values);
  SmallVector<std::string> sizes;
  for (auto [symbol, value] : llvm::zip_equal(signature.symbols, values))
    if (symbol.source == Source::Size || symbol.source == Source::Value)
      sizes.push_back(symbol.name + " = " + std::to_string(value));
  const char *input = trial.seed ? "random input" : "the given input";
  return (sizes.empty() ? input : llvm::join(sizes, ", ")) +
         (trial.seed ? " (seed " + std::to_string(*trial.seed) + ")" : "");
}

/// The sizes of the example of `kernel`, if it has one that is quick to run.
static llvm::StringMap<int64_t> getExampleSizes(KernelOp kernel,
                                                const Signature &signature) {
  constexpr double MaxProduct = 1 << 22;
  llvm::StringMap<int64_t> sizes;
  double product = 1;
  if (DictionaryAttr example = kernel.getExampleAttr())
    for (const runtime::Symbol &symbol : signature.symbols)
      if (auto value = example.getAs<IntegerAttr>(symbol.name);
          value && symbol.source == runtime::Symbol::Source::Size)
        product *= double(sizes[symbol.name] = value.getInt());
  if (product > MaxProduct)
    sizes.clear();
  return sizes;
}

LogicalResult CheckEach::skip(Location loc, const Twine &message) {
  if (options.arguments)
    return emitError(loc, "--tile-check-each cannot check " + message);
  if (remarks.insert(message.str()).second)
    emitRemark(loc, "--tile-check-each skips " + message);
  return success();
}

void CheckEach::explain(InFlightDiagnostic &error, const Signature &signature,
                        const Trial &trial) {
  for (auto [parameter, argument] :
       llvm::zip(signature.parameters, trial.input.get()))
    if (const auto *view = std::get_if<runtime::View>(&argument);
        view && parameter.isRead)
      error.attachNote() << "input " << summarize(parameter.name, *view);
  if (!options.savesReproducer)
    return;
  runtime::Result<std::string> path = saveReproducer(*original, passes);
  if (path.failed())
    error.attachNote() << std::string(path.getMessage());
  else
    error.attachNote() << "to see it again, with any plugins loaded: tile-opt "
                          "--run-reproducer --tile-check-each "
                       << std::string(*path);
}

KernelOp CheckEach::findSource(KernelOp kernel) {
  auto source = original->lookupSymbol<KernelOp>(kernel.getSymName());
  return source ? source
                : original->lookupSymbol<KernelOp>(kernel.getEntryName());
}

FailureOr<std::optional<Twins>> CheckEach::prepare(KernelOp kernel) {
  KernelOp sourceKernel = findSource(kernel);
  auto skipKernel = [&](Location loc, const Twine &message) {
    return failed(skip(loc, message))
               ? FailureOr<std::optional<Twins>>()
               : FailureOr<std::optional<Twins>>(std::optional<Twins>());
  };
  if (!sourceKernel)
    return skipKernel(kernel.getLoc(),
                      "@" + kernel.getSymName() + ", which has no source");
  FailureOr<Interpreter> lowered = Interpreter::create(kernel);
  if (failed(lowered))
    return failure();
  FailureOr<Interpreter> source =
      Interpreter::create(sourceKernel, lowered->getKernel());
  if (failed(source))
    return failure();
  for (Operation *op :
       {source->getUnsupportedOp(), lowered->getUnsupportedOp()})
    if (op)
      return skipKernel(op->getLoc(), "@" + kernel.getEntryName() +
                                          ": the interpreter cannot run '" +
                                          op->getName().getStringRef() + "'");
  return std::optional(Twins{std::move(*lowered), std::move(*source)});
}

LogicalResult CheckEach::addTrial(Trials &trials, SignatureOpInterface function,
                                  const Signature &signature,
                                  std::optional<uint64_t> seed, Runner source,
                                  const llvm::StringMap<int64_t> &fixed) {
  std::string name = ("@" + function.getSymName()).str();
  runtime::Result<HostArguments> input =
      seed ? generateArguments(signature, *seed, fixed)
           : HostArguments::copyOf(*options.arguments);
  runtime::Result<HostArguments> expected =
      input.failed() ? input.getStatus() : HostArguments::copyOf(input->get());
  if (expected.failed())
    return skip(function.getLoc(),
                name + ": " + std::string(expected.getMessage()));

  Trial &trial = trials.emplace_back(seed, std::move(*input),
                                     std::move(*expected), ErrorBounds());
  // A pass is not to blame for a fault that was there before.
  if (std::optional<Diagnostic> fault =
          captureFault(function.getContext(), [&] {
            return source(trial.expected.get(), &trial.bounds);
          })) {
    if (!seed) {
      InFlightDiagnostic error = emitError(fault->getLocation())
                                 << "before any pass, " << fault->str();
      copyNotes(*fault, error);
      return error;
    }
    if (remarks.insert(name).second)
      emitRemark(function.getLoc(),
                 "--tile-check-each skips the inputs on which the source of ")
          .append(name, " fails, such as ", describe(signature, trial))
          .attachNote(fault->getLocation())
          .append(fault->str());
    trials.pop_back();
  }
  return success();
}

LogicalResult CheckEach::addTrials(Trials &trials, KernelOp kernel,
                                   const Twins &twins) {
  const Signature &signature = twins.lowered.getSignature();
  auto source = [&](Arguments arguments, ErrorBounds *bounds) {
    return twins.source.run(arguments, {}, bounds);
  };
  // A variant that refuses the caller's arguments will not run on them.
  if (runtime::Slots slots; options.arguments)
    return signature.admits(*options.arguments, slots)
               ? addTrial(trials, kernel, signature, std::nullopt, source)
               : success();
  for (uint64_t seed : llvm::seq(NumSizeKinds))
    if (failed(addTrial(trials, kernel, signature, seed, source)))
      return failure();
  llvm::StringMap<int64_t> sizes =
      getExampleSizes(findSource(kernel), signature);
  return sizes.empty() ? success()
                       : addTrial(trials, kernel, signature, 0, source, sizes);
}

LogicalResult CheckEach::runTrials(const Trials &trials,
                                   SignatureOpInterface function,
                                   const Signature &signature, Runner lowered) {
  for (const Trial &trial : trials) {
    auto blame = [&](StringRef what) {
      return emitError(function.getLoc())
             << "pass '" << passName << "' " << what << " @"
             << function.getSymName() << " for " << describe(signature, trial);
    };
    runtime::Result<HostArguments> actual =
        HostArguments::copyOf(trial.input.get());
    if (actual.failed())
      return emitError(function.getLoc(), actual.getMessage());
    if (std::optional<Diagnostic> fault =
            captureFault(function.getContext(),
                         [&] { return lowered(actual->get(), nullptr); })) {
      InFlightDiagnostic error = blame("adds a fault to");
      error.attachNote(fault->getLocation()) << fault->str();
      copyNotes(*fault, error);
      explain(error, signature, trial);
      return error;
    }
    runtime::Status status =
        compareResults(signature, trial.expected, *actual, trial.bounds);
    if (status.failed()) {
      InFlightDiagnostic error = blame("changes the result of")
                                 << ": " << std::string(status.getMessage());
      explain(error, signature, trial);
      return error;
    }
  }
  return success();
}

LogicalResult CheckEach::checkKernel(KernelOp kernel) {
  FailureOr<std::optional<Twins>> prepared = prepare(kernel);
  if (failed(prepared) || !*prepared)
    return prepared;
  Twins &twins = **prepared;
  const Signature &signature = twins.lowered.getSignature();
  KernelOp bound = twins.lowered.getKernel();
  auto [entry, isNew] =
      cache.try_emplace({twins.source.getKernel().getSymNameAttr(),
                         bound.getMetaAttr(), bound.getFactsAttr()});
  if (isNew && failed(addTrials(entry->second, kernel, twins)))
    return failure();
  return runTrials(entry->second, kernel, signature,
                   [&](Arguments arguments, ErrorBounds *) {
                     return twins.lowered.run(arguments);
                   });
}

/// Each launch takes the first of `kernels` by that name whose facts hold.
static LogicalResult runHost(HostOp host, ArrayRef<Twins> kernels,
                             Interpreter Twins::*side, Arguments arguments,
                             ErrorBounds *bounds) {
  runtime::HostPlan plan = buildHostPlan(host);
  runtime::Result<std::vector<runtime::Call>> calls = plan.expand(arguments);
  if (calls.failed())
    return emitError(host.getLoc(), calls.getMessage());
  for (const runtime::Call &call : *calls) {
    const Twins *chosen = llvm::find_if(kernels, [&](const Twins &twins) {
      runtime::Slots slots;
      return twins.lowered.getKernel().getEntryName() ==
                 StringRef(call.kernel) &&
             twins.lowered.getSignature()
                 .bind(call.arguments, slots)
                 .succeeded();
    });
    if (chosen == kernels.end())
      return emitError(host.getLoc(),
                       "no variant of @" + Twine(call.kernel) +
                           " accepts the arguments of its launch");
    if (failed((chosen->*side).run(call.arguments, call.geometry, bounds)))
      return failure();
  }
  return success();
}

static SmallVector<LaunchOp> getLaunches(HostOp host, KernelOp kernel) {
  return llvm::filter_to_vector(host.getOps<LaunchOp>(), [&](LaunchOp launch) {
    return launch.getKernel() == kernel.getEntryName();
  });
}

LogicalResult CheckEach::checkHost(HostOp host) {
  auto sourceHost = original->lookupSymbol<HostOp>(host.getSymName());
  if (!sourceHost)
    return success();
  std::vector<Twins> kernels;
  for (KernelOp kernel : host->getParentOfType<ModuleOp>().getOps<KernelOp>()) {
    if (getLaunches(host, kernel).empty() &&
        getLaunches(sourceHost, kernel).empty())
      continue;
    FailureOr<std::optional<Twins>> twins = prepare(kernel);
    if (failed(twins) || !*twins)
      return twins;
    kernels.insert(kernel.getVariantOf() ? kernels.begin() : kernels.end(),
                   std::move(**twins));
  }

  auto runSource = [&](Arguments arguments, ErrorBounds *bounds) {
    return runHost(sourceHost, kernels, &Twins::source, arguments, bounds);
  };
  Trials trials;
  Signature signature = buildSignature(host);
  for (uint64_t seed : llvm::seq(NumSizeKinds))
    if (failed(addTrial(trials, host, signature, seed, runSource)))
      return failure();
  // Odd sizes reach only general variants; whole vectors reach the others.
  Signature even = signature;
  for (auto [slot, symbol] : llvm::enumerate(signature.symbols))
    if (symbol.source == runtime::Symbol::Source::Size)
      even.conditions.push_back(runtime::Condition::isZero(
          toFormula(mod(Expr::getSymbol(host.getContext(), symbol.name), 16),
                    signature),
          symbol.name + " mod 16 == 0"));
  if (generateArguments(even, 0).succeeded() &&
      failed(addTrial(trials, host, even, 0, runSource)))
    return failure();

  return runTrials(
      trials, host, signature, [&](Arguments arguments, ErrorBounds *) {
        return runHost(host, kernels, &Twins::lowered, arguments, nullptr);
      });
}

LogicalResult CheckEach::check(ModuleOp module, Operation *changed) {
  if (module.getOps<KernelOp>().empty() &&
      !original->getOps<KernelOp>().empty() && !options.arguments)
    return skip(module.getLoc(), "IR that has left the tile dialects");
  auto hosts = llvm::to_vector(module.getOps<HostOp>());
  auto changedKernel = dyn_cast<KernelOp>(changed);
  for (KernelOp kernel : module.getOps<KernelOp>()) {
    bool takesGeometry = llvm::any_of(hosts, [&](HostOp host) {
      return llvm::any_of(getLaunches(host, kernel), [](LaunchOp launch) {
        return launch.getGrid() || launch.getBlock();
      });
    });
    if (takesGeometry || (changedKernel && kernel != changedKernel))
      continue;
    bool lacksGeometry = kernel.isThreadLevel() && kernel.getThreads()->empty();
    if (failed(lacksGeometry
                   ? skip(kernel.getLoc(),
                          "@" + kernel.getEntryName() +
                              ": it states no threads, and nothing launches it")
                   : checkKernel(kernel)))
      return failure();
  }
  return success(llvm::all_of(
      hosts, [&](HostOp host) { return succeeded(checkHost(host)); }));
}

static ModuleOp getOutermostModule(Operation *op) {
  while (op->getParentOp())
    op = op->getParentOp();
  return dyn_cast<ModuleOp>(op);
}

void CheckEach::runBeforePass(Pass *pass, Operation *op) {
  ModuleOp module = getOutermostModule(op);
  if (depth++ || !module)
    return;
  // IR that the last pass did not leave is the input of a new run.
  if (fingerprint != OperationFingerPrint(module)) {
    original = module.clone();
    fingerprint.emplace(module);
    cache.clear();
    remarks.clear();
    passes.clear();
  }
  llvm::raw_string_ostream os(passes.emplace_back());
  pass->printAsTextualPipeline(os);
}

void CheckEach::runAfterPass(Pass *pass, Operation *op) {
  --depth;
  ModuleOp module = getOutermostModule(op);
  if (!module || fingerprint == OperationFingerPrint(module))
    return;
  fingerprint.emplace(module);
  passName =
      pass->getArgument().empty() ? pass->getName() : pass->getArgument();
  if (std::optional<Diagnostic> fault =
          captureFault(op->getContext(), [&] { return verify(module); })) {
    emitError(fault->getLocation())
        << "pass '" << passName << "' leaves invalid IR: " << fault->str();
    signalPassFailure(pass);
  } else if (failed(check(module, op))) {
    signalPassFailure(pass);
  }
}

void addCheckEach(PassManager &pm, CheckEachOptions options) {
  // A check reads the whole module, while other threads would be changing it.
  pm.getContext()->disableMultithreading();
  // The check verifies, and says which pass is to blame.
  pm.enableVerifier(false);
  pm.addInstrumentation(std::make_unique<CheckEach>(options));
}

} // namespace tile
