// What the target-neutral passes may know of a machine: data, not code.

#pragma once

#include "tile/Support/MLIR.h"

namespace tile {

struct NPUDescription;
struct NumberFormat;

/// On a kernel: the numbers of the arguments whose reads should not fill the
/// cache.
constexpr StringLiteral ReadOnceAttrName = "read_once";
/// And of those whose reads should bring whole lines into it.
constexpr StringLiteral ReadLinesAttrName = "read_lines";

/// On a kernel for a target that `hasPlannedBuffers`: the most lanes of a tile,
/// in place of the target's own figure.
constexpr StringLiteral CapacityAttrName = "capacity";

/// On a workspace: each of its rows takes a multiple of so many elements.
constexpr StringLiteral PitchAttrName = "pitch";

/// On a sort: the target does it as it is.
constexpr StringLiteral NativeSortAttrName = "native";

struct TargetDescription {
  /// The module attribute that names the target.
  static constexpr StringLiteral AttrName = "tile.target";
  static constexpr StringLiteral DefaultName = "sm_90a";

  static ArrayRef<TargetDescription> getAll();
  /// Null, after an error that lists the known names, if there is none.
  static const TargetDescription *lookup(StringRef name, EmitErrorFn emitError);
  /// The target that the module around `op` names, or else the default one,
  /// with the capacity of the kernel around `op`.
  static const TargetDescription &of(Operation *op);

  bool hasThreads() const { return maxThreads > 1; }
  /// Whether one thread runs a program, on vectors of any alignment.
  bool hasSIMD() const { return vectorRegisters > 0; }
  /// Whether the target casts so by itself; --tile-expand-math does the rest.
  bool hasCast(const NumberFormat &from, const NumberFormat &to,
               bool saturate) const;

  StringLiteral name;
  /// Units that run programs independently.
  int64_t cores;
  /// Threads in a warp, and the most in one program. Both 1 without threads.
  int64_t lanes;
  int64_t maxThreads;
  /// The widest access of one thread.
  int64_t vectorBytes;
  /// The on-chip memory that one program can have.
  int64_t sharedBytes;
  /// Elements in a tile: the size that runs best, and the most that is kept
  /// whole when a loop could replace it.
  int64_t preferredTileElements;
  int64_t maxTileElements;
  /// A program with fewer spends its time on starting.
  int64_t leastTileElements;
  /// Bytes that lie side by side: as many as memory serves at full speed, and
  /// the least that it serves at all.
  int64_t runBytes;
  int64_t leastRunBytes;
  /// Enough programs, or blocks of clusters, to keep the machine busy.
  int64_t wantedPrograms;
  /// The size that runs best in a kernel with a dot, where a larger tile loads
  /// less for each product.
  int64_t preferredDotElements = preferredTileElements;
  /// The cache that a load can ask not to fill; 0 if it cannot.
  int64_t cacheBytes = 0;
  /// The most thread blocks that one program can be spread over.
  int64_t maxCluster = 1;
  /// How many vectors of `vectorBytes` a thread holds; 0 unless it has SIMD.
  int64_t vectorRegisters = 0;
  /// Whether instructions do an fma on 16-bit floats, and round f64 to them.
  bool hasHalfArithmetic = true;
  /// Whether it has the math functions of f32 for whole tiles.
  bool hasMathLibrary = true;
  /// Whether, without those, it has exp and log for whole tiles.
  bool hasExpAndLog = false;
  /// Whether it adds, multiplies and orders tiles of f16 as they are.
  bool hasHalfVectors = false;
  /// Whether instructions widen f8E4M3FN and f8E5M2 to f16, and round f32 to
  /// them with saturation.
  bool hasFloat8Casts = false;
  /// Whether it has a MatrixUnit, and an engine that copies boxes to it.
  bool hasMatrixUnit = false;
  /// Whether tiles lie in buffers on chip that the target's own passes plan.
  /// `maxTileElements` is then all that fits, and no size has to be a power of
  /// two.
  bool hasPlannedBuffers = false;
  /// Whether an engine moves tiles to and from memory in runs of any length.
  /// Scattered elements then come one at a time.
  bool hasDMA = false;
  /// The fewest keys that its own sort takes; 0 if it has none.
  int64_t leastSortLanes = 0;
  /// Null unless it is an NPU. For that target's own passes.
  const NPUDescription *npu = nullptr;
};

} // namespace tile
