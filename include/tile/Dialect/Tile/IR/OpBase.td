// What each file of tile ops includes.

#ifndef TILE_OPBASE_TD
#define TILE_OPBASE_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/Dialect/Tile/IR/Interfaces.td"
include "tile/Dialect/Tile/IR/Types.td"

// Pieces of assembly formats; see Syntax.h.
class Tile_Use<string name> {
  string s = " custom<Use>($" # name # ", type($" # name # ")) ";
}
class Tile_OptionalUse<string name> {
  string s = " (`" # name # "` custom<Use>($" # name # ", type($" # name # "))^)? ";
}
class Tile_Inferred<string arguments> {
  string s = " attr-dict `` custom<Result>(type($result), \"infer\", " # arguments # ")";
}
class Tile_Typed {
  string s = " attr-dict `:` custom<ShortType>(type($result))";
}
class Tile_IndexList {
  string s = " custom<IndexList>($exprs, $indices, type($indices)) ";
}

// An op that --tile-expand-collectives replaces.
def Tile_Composite : NativeOpTrait<"Composite"> {
  let cppNamespace = "::tile";
}

// An op whose result has zeros in its padding.
def Tile_PadsWithZeros : NativeOpTrait<"PadsWithZeros"> {
  let cppNamespace = "::tile";
}

// An op that takes and gives a tile or, just as well, the list of its lanes.
def Tile_TakesLaneLists : NativeOpTrait<"TakesLaneLists"> {
  let cppNamespace = "::tile";
}

// An op that changes only how long others take, so that a pass may skip it.
def Tile_OnlyHints : NativeOpTrait<"OnlyHints"> {
  let cppNamespace = "::tile";
}

defvar Tile_Named = DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>;

#endif // TILE_OPBASE_TD
