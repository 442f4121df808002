// The passes that leave the tile dialect.

include "mlir/Pass/PassBase.td"

def ConvertTileToNVVMPass : Pass<"convert-tile-to-nvvm", "::mlir::ModuleOp"> {
  let summary = "Convert scalar thread-level kernels to the LLVM and NVVM dialects";
  let description = [{
    Needs what `--tile-scalarize` leaves. Each kernel becomes an `llvm.func`
    whose name is a PTX identifier and whose parameters are the values that it
    uses; its `tile.plan` says how to launch it. Host functions are dropped.
    Math functions stay within 4 ulp; other results do not change.
  }];
}

def ConvertTileToCPUPass : Pass<"convert-tile-to-cpu", "::mlir::ModuleOp"> {
  let summary = "Convert kernels on numbers and vectors to the LLVM dialect";
  let description = [{
    Needs what `--tile-expand-indices` leaves. Each kernel becomes an `llvm.func`
    that runs one program; its `tile.plan` says how to launch it. Where threads
    wait for each other, it runs one of them as far as it can go. The body of a
    `parallel` loop becomes a function too. Host functions are dropped. Math
    functions stay within 4 ulp; other results do not change.
  }];
}
