// Step 0 leaves each block's sum and a copy of the block in workspaces. Step 1 adds up the sums,
// and step 2 takes that total from the copies.

// RUN: %roundtrip %s | FileCheck %s --check-prefix=TEXT
// TEXT: steps [{{.*}}, 1, {{.*}}]
// TEXT: tile.declare global dynamic : view<i32>
// RUN: tile-opt %s --tile-to-threads --tile-check-each -o /dev/null
// RUN: tile-opt %s --tile-to-vectors --tile-check-each -o /dev/null
// RUN: tile-run %s --target=cpu --check --input=1000 --input=1000
// RUN: %if gpu %{ tile-run %s --target=cuda --check --input=1000 --input=1000 %}

// The plan survives in converted IR.
// RUN: tile-opt %s --tile-to-nvvm | tile-translate --to-ptx | FileCheck %s
// CHECK: steps, one launch each: {{.*}}, 1,
// CHECK: parameters: {{.*}}workspace 0, workspace 1, workspace 2
// CHECK-NOT: _global_
// RUN: %if ptxas %{ tile-translate %s --to-cubin -o %t %}

// RUN: sed 's/steps \[N.*\]//' %s > %t.mlir
// RUN: not tile-run %t.mlir --input=100 --input=100 2>&1 | FileCheck %s --check-prefix=UNORDERED
// UNORDERED: error: 'tile.load' races with another program as it reads offset 0 of a workspace, in program (0, 1)

// RUN: sed 's/steps \[N ceildiv 64, 1,/steps [N ceildiv 64, 2,/' %s > %t.mlir
// RUN: not tile-run %t.mlir --input=100 --input=100 2>&1 | FileCheck %s --check-prefix=RACE
// RACE: error: 'tile.store' races with another program as it writes offset 0 of a workspace, in program (1, 1)

// RUN: sed 's/steps \[N ceildiv 64,/steps [1,/' %s > %t.mlir
// RUN: not tile-run %t.mlir --input=100 --input=100 2>&1 | FileCheck %s --check-prefix=UNSET
// UNSET: error: 'tile.load' reads uninitialized memory at offset 1 of a workspace, in program (0, 1)

// RUN: sed 's/steps \[N ceildiv 64,/steps [N,/' %s > %t.mlir
// RUN: not tile-run %t.mlir --input=100 --input=100 --target=cpu 2>&1 | FileCheck %s --check-prefix=LONG
// LONG: error: cannot launch '{{.*}}': expected from 0 to 2 programs in step 0, found 100

tile.kernel @center(%x: view<i32[N]>, %y: view<i32[N]>)
    grid [max(N ceildiv 64, 1), 3] steps [N ceildiv 64, 1, N ceildiv 64] {
  %sums = tile.declare global dynamic : view<i32[N ceildiv 64]>
  %copy = tile.declare global dynamic : view<i32[N]>
  %total = tile.declare global dynamic : view<i32>
  %xs = tile.view %x [64] at [program.x * 64 + d0]
  %ys = tile.view %y [64] at [program.x * 64 + d0]
  %copies = tile.view %copy [64] at [program.x * 64 + d0]
  %is0 = tile.test [program.y == 0]
  tile.if %is0 {
    %v = tile.load %xs
    %sum = tile.reduce sum %v over [0]
    tile.buffer_store %sum, %sums[program.x]
    tile.store %v, %copies
  }
  %is1 = tile.test [program.y == 1]
  tile.if %is1 {
    %v = tile.load %sums
    %sum = tile.reduce sum %v over [0]
    tile.store %sum, %total
  }
  %is2 = tile.test [program.y == 2]
  tile.if %is2 {
    %v = tile.load %copies
    %sum = tile.load %total
    %centered = tile.sub %v, %sum
    tile.store %centered, %ys
  }
}
