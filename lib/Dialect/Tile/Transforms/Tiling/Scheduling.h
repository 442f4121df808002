// The steps of --tile-tiling that give out a kernel's work to programs.
//
//   1. Lift.cpp: programs of a poor size become axes of one program.
//   2. Branches.h turns branches into masks, Reshapes.cpp moves gathers into
//      loads, and MergeAxes.cpp merges contiguous axes.
//   3. Split.cpp: that program is cut into steps, and each step into blocks.
//      CostModel.h chooses them, Parts.h cuts reductions, and LongScans.h
//      scans.
//
// What is still too large for a program is left for Slicer.h to loop over.

#pragma once

#include "Demand.h"

namespace tile {

/// Whether one program runs `kernel`, and steps 2 and 3 can take all its ops.
/// A remark names any op that they cannot.
bool canSplit(Facts &facts);

void liftPrograms(KernelOp kernel);

/// Whether `op` gives the same lanes in row-major order, under another shape.
bool isReshape(Facts &facts, GatherOp op);

/// Replaces each gather of a tile that `shouldMove` by loads of other lanes.
void moveGathers(Facts &facts, function_ref<bool(Value)> shouldMove);
void mergeAxes(Facts &facts);
/// Does both, and undoes reshapes and unrolls windows.
void simplifyAxes(Facts &facts);

void splitProgram(Facts &facts);

/// The stores, atomics and asserts directly in `kernel`.
SmallVector<Operation *> getEffects(KernelOp kernel);

} // namespace tile
