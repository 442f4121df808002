// The machines that Tile knows.

#include "tile/Support/TargetDescription.h"

#include "tile/Support/NPUDescription.h"
#include "tile/Support/Number.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"
#include "llvm/Support/Threading.h"
#include "llvm/TargetParser/Host.h"

#include <map>
#include <mutex>

namespace tile {

static TargetDescription describeGPU(StringLiteral name, int64_t cores,
                                     int64_t sharedKiB, bool isHopper = false) {
  return {.name = name,
          .cores = cores,
          .lanes = 32,
          .maxThreads = 1024,
          .vectorBytes = 16,
          .sharedBytes = sharedKiB * 1024,
          .preferredTileElements = 4096,
          .maxTileElements = 16384,
          .leastTileElements = 1024,
          .runBytes = 128,
          .leastRunBytes = 32,
          .wantedPrograms = 4 * cores,
          .cacheBytes = (isHopper ? 50 : 40) << 20,
          .maxCluster = isHopper ? 16 : 1,
          .hasFloat8Casts = isHopper,
          .hasMatrixUnit = name == "sm_90a"};
}

static TargetDescription describeCPU(StringLiteral name, int64_t vectorBytes) {
  return {.name = name,
          .cores = llvm::hardware_concurrency().compute_thread_count(),
          .lanes = 1,
          .maxThreads = 1,
          .vectorBytes = vectorBytes,
          .sharedBytes = 1 << 30,
          // An f32 tile takes half of a first-level cache, or at most all of a
          // second-level one.
          .preferredTileElements = 4096,
          .maxTileElements = 262144,
          .leastTileElements = 32,
          .runBytes = 1024,
          .leastRunBytes = 256,
          // Not by the cores, so that sums have the same bits with any number.
          .wantedPrograms = 16,
          .preferredDotElements = 16384,
          .vectorRegisters = vectorBytes == 64 ? 32 : 16,
          .hasHalfArithmetic = false,
          .hasMathLibrary = false};
}

/// Sizes, limits and rates follow the public figures of an Ascend 910B. The
/// latencies, and the rates of the vector and scalar pipes, are assumptions.
static constexpr NPUDescription describe910B() {
  constexpr double Clock = 1.85e9, GiBPerSecond = (1 << 30) / Clock;
  // DMA wants 16 KiB at a time: as much as arrives within its latency.
  constexpr auto Latency = int64_t(16384 / (100 * GiBPerSecond));
  return {.cubeCores = 24,
          .vectorCores = 48,
          .memories = {{{188160, 32},
                        {512 << 10, 32},
                        {64 << 10, 512},
                        {64 << 10, 512},
                        {128 << 10, 1024}}},
          .flagIds = 6,
          .crossFlagIds = 2,
          .maxCrossSets = 15,
          .maxPrograms = 65535,
          .maxRepeats = 255,
          .maxStride = 255,
          .maxCount = 4095,
          .maxPitch = 65535,
          .maxRowBytes = 2097151,
          .maxNZRows = 16384,
          .maxFixpipeRows = 8192,
          .orderedFractals = 10,
          .cyclesPerSecond = Clock,
          .toUB = {100 * GiBPerSecond, Latency},
          .fromUB = {188 * GiBPerSecond, Latency},
          .toL1 = {135 * GiBPerSecond, Latency},
          .toL0A = {256, 16},
          .toL0B = {128, 16},
          .fromL0C = {188 * GiBPerSecond, Latency},
          .lanes = {1, 16},
          .functions = {0.5, 16},
          .crossLanes = {0.125, 16},
          .cube = {1, 16},
          .scalarUB = {1, 8},
          .scalarGM = {1, Latency}};
}
constexpr NPUDescription Ascend910B = describe910B();

const NPUDescription &NPUDescription::of(Operation *op) {
  while (op->getParentOp())
    op = op->getParentOp();
  auto name = op->getAttrOfType<StringAttr>(TargetDescription::AttrName);
  for (const TargetDescription &target : TargetDescription::getAll())
    if (target.npu && name && name == target.name)
      return *target.npu;
  return Ascend910B;
}

static int64_t getHostVectorBytes() {
  llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  return features.lookup("avx512bw") ? 64 : features.lookup("avx2") ? 32 : 16;
}

ArrayRef<TargetDescription> TargetDescription::getAll() {
  static const TargetDescription all[] = {
      describeGPU("sm_80", 108, 163),
      describeGPU("sm_86", 84, 99),
      // Its 8-bit casts need a later PTX version than the architecture does.
      describeGPU("sm_89", 128, 99),
      describeGPU("sm_90", 132, 227, /*isHopper=*/true),
      describeGPU("sm_90a", 132, 227, /*isHopper=*/true),
      describeCPU("cpu", getHostVectorBytes()),
      describeCPU("cpu128", 16),
      describeCPU("cpu256", 32),
      describeCPU("cpu512", 64),
      // The vector cores of an Ascend 910B.
      {.name = "npu",
       .cores = 48,
       .lanes = 1,
       .maxThreads = 1,
       .vectorBytes = 256,
       .sharedBytes = 188160,
       .preferredTileElements = 8192,
       .maxTileElements = 8192,
       .leastTileElements = 1024,
       .runBytes = 512,
       .leastRunBytes = 32,
       .wantedPrograms = 48,
       .hasHalfArithmetic = false,
       .hasMathLibrary = false,
       .hasExpAndLog = true,
       .hasHalfVectors = true,
       .hasPlannedBuffers = true,
       .hasDMA = true,
       .leastSortLanes = 32,
       .npu = &Ascend910B},
  };
  return all;
}

bool TargetDescription::hasCast(const NumberFormat &from,
                                const NumberFormat &to, bool saturate) const {
  if ((from == to && !saturate) || (!from.isFloat() && !to.isFloat()))
    return true;
  auto hasInstruction = [&](const NumberFormat &format) {
    return hasFloat8Casts && (format.semantics == &APFloat::Float8E4M3FN() ||
                              format.semantics == &APFloat::Float8E5M2());
  };
  if (from.isNarrowFloat())
    return hasInstruction(from) && to.semantics == &APFloat::IEEEhalf() &&
           !saturate;
  if (to.isNarrowFloat())
    return hasInstruction(to) && from.semantics == &APFloat::IEEEsingle() &&
           saturate;
  // By way of f32, a wide integer would round twice.
  if (to.semantics == &APFloat::BFloat() && !from.isFloat() && from.width > 16)
    return false;
  if (to.isFloat() && to.width == 16 && from.isFloat() && from.width == 64)
    return hasHalfArithmetic;
  return !to.isTF32() && from.width <= 64 && to.width <= 64;
}

const TargetDescription *TargetDescription::lookup(StringRef name,
                                                   EmitErrorFn emitError) {
  for (const TargetDescription &target : getAll())
    if (target.name == name)
      return &target;
  InFlightDiagnostic error = emitError();
  error << "unknown target '" << name << "'; expected one of ";
  llvm::interleaveComma(getAll(), error, [&](const TargetDescription &target) {
    error << target.name;
  });
  return nullptr;
}

static const TargetDescription &withCapacity(const TargetDescription &target,
                                             int64_t capacity) {
  static std::mutex mutex;
  static std::map<std::pair<StringRef, int64_t>, TargetDescription> known;
  std::lock_guard lock(mutex);
  auto [entry, isNew] = known.try_emplace({target.name, capacity}, target);
  if (TargetDescription &made = entry->second; isNew) {
    made.preferredTileElements = made.maxTileElements = capacity;
    made.preferredDotElements = int64_t(llvm::bit_floor(uint64_t(capacity)));
    made.leastTileElements = capacity / 2;
  }
  return entry->second;
}

const TargetDescription &TargetDescription::of(Operation *op) {
  IntegerAttr capacity;
  for (; op->getParentOp() && !op->hasAttr(AttrName); op = op->getParentOp())
    capacity = op->getAttrOfType<IntegerAttr>(CapacityAttrName);
  auto name = op->getAttrOfType<StringAttr>(AttrName);
  const TargetDescription *target =
      lookup(name ? name.getValue() : StringRef(DefaultName),
             [&] { return op->emitError(); });
  assert(target && "the dialect verifies the name");
  return capacity && target->hasPlannedBuffers
             ? withCapacity(*target, capacity.getInt())
             : *target;
}

} // namespace tile
