// The tile dialect, and the base of its ops.

#ifndef TILE_BASE_TD
#define TILE_BASE_TD

include "mlir/IR/OpBase.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::tile";
  let summary = "Kernels over strided views, from whole tensors to threads";
  let description = [{
    A kernel says what is computed, on tiles of any size over strided views.
    Passes decide how, and write each decision into IR that still runs.

    The custom syntax never repeats the type of an operand. A result's type
    follows a colon, and may be left out wherever the operands imply it.

    An *elementwise* op, such as `tile.add`, applies one operation to each lane.
    Its operands are tiles of one shape, or numbers, which stand for every lane.
    Operands of mixed types are promoted.

    ```mlir
    %sum = tile.add %x, %y
    %larger = tile.gt %x, %y
    %picked = tile.select %larger, %sum, %zero
    ```

    A *meta-operation*, such as `tile.tile` or `tile.permute`, makes a new view
    of the same memory. A lane of it is valid only if it is in range at every
    step of the chain. Those with a `level` work on that level of the view; the
    default, 0, is the outermost.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    /// The version of the IR that bytecode files record.
    static constexpr uint64_t FormatVersion = 1;

  private:
    void addTileAttributes();
    void addTileTypes();
    void addCollectiveOps();
    void addCompositeOps();
    void addEffectOps();
    void addElementwiseOps();
    void addFunctionOps();
    void addIndexOps();
    void addMemoryOps();
    void addStatementOps();
    void addViewOps();
  }];
}

class Tile_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, traits>;

#endif // TILE_BASE_TD
