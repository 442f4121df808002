// The tile_cpu dialect: what only a machine with caches has.

include "tile/Dialect/Tile/IR/OpBase.td"

def TileCPU_Dialect : Dialect {
  let name = "tile_cpu";
  let cppNamespace = "::tile::cpu";
  let summary = "Hints for the caches of a CPU";
  let dependentDialects = ["::tile::TileDialect"];
}

def TileCPU_PrefetchOp : Op<TileCPU_Dialect, "prefetch", [Tile_OnlyHints]> {
  let summary = "asks for elements of an argument to be brought into the cache";
  let description = [{
    The first is `offset` elements from element 0. This is no access: nothing
    changes, and the elements may lie outside the view.

    ```mlir
    tile_cpu.prefetch %x at %offset count 32
    ```
  }];
  let arguments = (ins Tile_ViewType:$view, Index:$offset,
                       ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<1024>]>:$count);
  let assemblyFormat = Tile_Use<"view">.s # "`at` $offset `count` $count attr-dict";
}
