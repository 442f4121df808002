// The limits that docs/semantics.md states. Input past one is refused at once.

#pragma once

#include <cstdint>

namespace tile::limits {
/// Bytes of one source file.
constexpr int64_t FileBytes = int64_t(64) << 20;
/// Depth of nested brackets, regions and calls.
constexpr int Nesting = 256;
/// Axes of an argument or a tile, and levels of a view. A level that is not
/// accessed may have twice as many axes.
constexpr int Rank = 8;
/// Factors of one task mapping.
constexpr int MappingFactors = 64;
/// Nodes of one index expression, written out as a tree.
constexpr int ExprNodes = 4096;
/// Ops of one kernel once its calls are inlined and its tiles unrolled.
constexpr int64_t KernelOps = 1 << 20;
/// Elements of one tile that a thread holds.
constexpr int64_t ThreadElements = 1024;
} // namespace tile::limits
