// Finds a program's entries, and turns a call of one into launches.

#include "tile/Driver/Program.h"

#include "VariantCache.h"

#include "tile/Check/Check.h"
#include "tile/Runtime/CUDA/Staging.h"
#include "tile/Target/LaunchPlan.h"

#include "llvm/ADT/StringExtras.h"

namespace tile {

using namespace runtime;

Result<Target> lookupTarget(StringRef name) {
  if (name == "interpreter")
    return Target::Interpreter;
  if (name == "cuda")
    return Target::CUDA;
  if (name == "cpu")
    return Target::CPU;
  if (name == "npu")
    return Status::error(
        "target 'npu' is not built yet; use 'interpreter', 'cpu' or 'cuda'");
  return Status::error("unknown target '", name.str(),
                       "'; expected 'interpreter', 'cpu' or 'cuda'");
}

Status checkAvailable(Target target) {
  return target == Target::CUDA ? cuda::Device::open().getStatus()
                                : Status::success();
}

/// The kernels that share an entry name, in the module's order.
using Candidates = SmallVector<VariantCache *, 2>;

struct Program::Entry {
  /// For a host, it also marks what the launches read and write.
  Signature signature;
  std::optional<HostPlan> host;
  /// For each launch of a host; otherwise one.
  std::vector<Candidates> callees;
};

struct Program::Step {
  Call call;
  VariantCache *kernel;
  Slots slots;
  const Variant *variant = nullptr;
};

/// The first kernel that binds `arguments`, or else why the last does not.
static Result<VariantCache *> select(const Candidates &candidates,
                                     Arguments arguments, Slots &slots) {
  Status status = Status::success();
  for (VariantCache *kernel : candidates)
    if ((status = kernel->getSignature().bind(arguments, slots)).succeeded())
      return kernel;
  return status;
}

Program::Program(std::unique_ptr<Compiler> compiler)
    : compiler(std::move(compiler)) {}
Program::~Program() = default;

Result<std::unique_ptr<Program>> Program::create(std::unique_ptr<Source> source,
                                                 ProgramOptions options) {
  auto compiler = Compiler::create(std::move(source), std::move(options));
  TILE_RETURN_IF_FAILED(compiler.getStatus());
  std::unique_ptr<Program> program(new Program(std::move(*compiler)));
  TILE_RETURN_IF_FAILED(program->addEntries());
  return program;
}

static void markEffects(const HostCall &call, const Signature &callee,
                        Signature &host) {
  for (auto [operand, parameter] : llvm::zip(call.operands, callee.parameters))
    if (const auto *forwarded = std::get_if<HostCall::Forwarded>(&operand))
      host.parameters[forwarded->index].addAccess(
          parameter.isRead, parameter.isWritten, parameter.isAtomicOnly);
}

Status Program::addEntries() {
  ModuleOp module = compiler->getModule();
  llvm::StringMap<Candidates> families;
  for (KernelOp kernel : module.getOps<KernelOp>()) {
    Result<Signature> signature = compiler->buildSignature(kernel);
    TILE_RETURN_IF_FAILED(signature.getStatus());
    kernels.push_back(
        std::make_unique<VariantCache>(*compiler, kernel, *signature));
    families[kernel.getEntryName()].push_back(kernels.back().get());
  }
  for (const auto &[name, family] : families)
    entries[name] = std::make_unique<Entry>(
        Entry{family.back()->getSignature(), std::nullopt, {family}});
  if (entries.size() == 1)
    defaultEntry = entries.begin()->second.get();

  auto hosts = module.getOps<HostOp>();
  for (HostOp host : hosts) {
    auto entry = std::make_unique<Entry>();
    entry->signature = entry->host.emplace(buildHostPlan(host)).signature;
    for (const HostCall &call : entry->host->calls) {
      auto kernel = module.lookupSymbol<KernelOp>(call.kernel);
      const Candidates &family = families.at(kernel.getEntryName());
      markEffects(call, family.back()->getSignature(), entry->signature);
      entry->callees.push_back(family);
    }
    defaultEntry = llvm::hasSingleElement(hosts) ? entry.get() : nullptr;
    entries[host.getSymName()] = std::move(entry);
  }
  return Status::success();
}

Result<const Program::Entry *> Program::lookup(StringRef name) const {
  if (name.empty() && defaultEntry)
    return defaultEntry;
  if (auto found = entries.find(name); found != entries.end())
    return found->second.get();
  if (entries.empty())
    return Status::error("the program has no kernel or host function; IR in "
                         "the LLVM dialect can only be translated");
  SmallVector<StringRef> names(entries.keys());
  llvm::sort(names);
  return Status::error(name.empty() ? "the program has several entries"
                                    : "there is no entry '" + name.str() + "'",
                       "; name one of ", llvm::join(names, ", "));
}

Result<const Signature *> Program::getSignature(StringRef name) const {
  Result<const Entry *> entry = lookup(name);
  TILE_RETURN_IF_FAILED(entry.getStatus());
  return &(*entry)->signature;
}

Result<std::vector<Program::Step>> Program::expand(StringRef name,
                                                   Arguments arguments) const {
  Result<const Entry *> found = lookup(name);
  TILE_RETURN_IF_FAILED(found.getStatus());
  const Entry &entry = **found;
  Result<std::vector<Call>> calls =
      entry.host ? entry.host->expand(arguments)
                 : std::vector<Call>{
                       {0, {}, {arguments.begin(), arguments.end()}, {}}};
  TILE_RETURN_IF_FAILED(calls.getStatus());

  std::vector<Step> steps;
  for (Call &call : *calls) {
    Slots slots;
    Result<VariantCache *> kernel =
        select(entry.callees[call.index], call.arguments, slots);
    if (kernel.failed() && entry.host)
      return Status::error("cannot launch '", call.kernel,
                           "': ", kernel.getMessage());
    TILE_RETURN_IF_FAILED(kernel.getStatus());
    steps.push_back({std::move(call), *kernel, std::move(slots)});
  }
  return steps;
}

Result<std::vector<Program::Step>> Program::prepare(StringRef name,
                                                    Arguments arguments) {
  Result<std::vector<Step>> steps = expand(name, arguments);
  TILE_RETURN_IF_FAILED(steps.getStatus());
  for (Step &step : *steps) {
    Result<const Variant *> variant =
        step.kernel->get(step.call.arguments, step.slots);
    TILE_RETURN_IF_FAILED(variant.getStatus());
    step.variant = *variant;
  }
  return steps;
}

Status Program::compile(StringRef name, Arguments arguments) {
  return prepare(name, arguments).getStatus();
}

Status Program::launch(StringRef name, Arguments arguments,
                       cuda::Stream stream) {
  Result<const Entry *> entry = lookup(name);
  TILE_RETURN_IF_FAILED(entry.getStatus());
  if ((*entry)->host) {
    Result<std::vector<Step>> steps = prepare(name, arguments);
    TILE_RETURN_IF_FAILED(steps.getStatus());
    for (const Step &step : *steps)
      TILE_RETURN_IF_FAILED(compiler->launch(*step.variant, step.call.arguments,
                                             step.slots, stream,
                                             step.call.geometry));
    return Status::success();
  }

  // One kernel needs no list of steps, so a warm launch allocates nothing.
  thread_local Slots slots;
  Result<VariantCache *> kernel =
      select((*entry)->callees.front(), arguments, slots);
  TILE_RETURN_IF_FAILED(kernel.getStatus());
  Result<const Variant *> variant = (*kernel)->get(arguments, slots);
  TILE_RETURN_IF_FAILED(variant.getStatus());
  return compiler->launch(**variant, arguments, slots, stream);
}

Status Program::synchronize(cuda::Stream stream) {
  if (compiler->getOptions().target != Target::CUDA)
    return Status::success();
  Result<cuda::Device> device = cuda::Device::open();
  TILE_RETURN_IF_FAILED(device.getStatus());
  return device->synchronize(stream);
}

Status Program::run(StringRef name, Arguments arguments) {
  if (compiler->getOptions().target != Target::CUDA)
    return launch(name, arguments);
  Result<const Entry *> entry = lookup(name);
  TILE_RETURN_IF_FAILED(entry.getStatus());
  Result<cuda::Device> device = cuda::Device::open();
  TILE_RETURN_IF_FAILED(device.getStatus());
  auto staged =
      cuda::StagedArguments::upload(*device, (*entry)->signature, arguments);
  TILE_RETURN_IF_FAILED(staged.getStatus());
  if (Status status = launch(name, staged->getArguments()); status.failed()) {
    // Earlier launches of a host function must leave no failure behind.
    (void)device->synchronize();
    return status;
  }
  return staged->download();
}

Status Program::check(StringRef name, const HostArguments &arguments) {
  // The copy keeps all that guards test, so it gets the same variants.
  Result<HostArguments> expected = HostArguments::copyOf(arguments.get());
  TILE_RETURN_IF_FAILED(expected.getStatus());
  Result<std::vector<Step>> steps = prepare(name, expected->get());
  TILE_RETURN_IF_FAILED(steps.getStatus());
  ErrorBounds bounds;
  for (const Step &step : *steps)
    TILE_RETURN_IF_FAILED(compiler->interpretSource(
        *step.variant, step.call.arguments, step.call.geometry, bounds));
  TILE_RETURN_IF_FAILED(run(name, arguments.get()));
  return compareResults(**getSignature(name), *expected, arguments, bounds);
}

Result<std::string> Program::translate(ptx::Format format,
                                       const Example &sizes) {
  return compiler->translate(sizes, format);
}

Result<std::string> Program::translate(ptx::Format format, StringRef name,
                                       Arguments examples) {
  Result<std::vector<Step>> steps = expand(name, examples);
  TILE_RETURN_IF_FAILED(steps.getStatus());
  std::vector<Specialization> wanted;
  for (const Step &step : *steps)
    wanted.push_back(step.kernel->specializeFor(step.call.arguments));
  return compiler->translate(wanted, format);
}

size_t Program::getNumVariants() const {
  return llvm::sum_of(llvm::map_range(
      kernels, [](const auto &kernel) { return kernel->size(); }));
}

} // namespace tile
