// The tile_gpu dialect and its ops.

#pragma once

#include "tile/Dialect/Tile/IR/Ops.h"
#include "tile/Dialect/TileGPU/IR/Swizzled.h"
#include "tile/Support/Layout.h"
#include "tile/Support/MatrixUnit.h"

#include "tile/Dialect/TileGPU/IR/Dialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/TileGPU/IR/Attributes.h.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/TileGPU/IR/Ops.h.inc"

namespace tile::gpu {
constexpr int64_t WarpgroupSize = 128;
/// The registers of 32 bits that the blocks on one core share.
constexpr int64_t CoreRegisters = 1 << 16;
/// Of what the copy engine reads or writes.
constexpr int64_t MaxTensorRank = 5;
/// The programs that share a `tile_gpu.tensor_load` with `multicast`.
constexpr int64_t PairSize = 2;

/// Each axis along which the `rows` of a box run, with its length, the fastest
/// first. The first is `axis`.
SmallVector<std::pair<int64_t, int64_t>>
getRowAxes(int64_t axis, std::optional<ArrayRef<int64_t>> wraps, int64_t rows);

/// The threads that are no producers; 0 if the kernel has no roles.
int64_t countConsumers(KernelOp kernel);
/// The kernel's `tile_gpu.resident`, if it states that.
std::optional<int64_t> getResidentBlocks(KernelOp kernel);
/// Whether all threads of a cluster must reach `op`.
bool joinsCluster(Operation *op);
/// Whether `op` is a dot that is marked for tensor cores.
bool usesWgmma(Operation *op);
/// The `tile_gpu.mma` of a dot; empty if it has none.
StringRef getMmaKind(Operation *op);

/// Fails, with an error, if the kernel's `cluster` is more than its target has.
LogicalResult verifyClusterFits(KernelOp kernel);
} // namespace tile::gpu
