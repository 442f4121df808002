// The types of the tile dialect.

#ifndef TILE_TYPES_TD
#define TILE_TYPES_TD

include "tile/Dialect/Tile/IR/Attributes.td"

class Tile_Type<string name, string typeMnemonic> : TypeDef<Tile_Dialect, name> {
  let mnemonic = typeMnemonic;
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Tile_TileType : Tile_Type<"Tile", "tile"> {
  let summary = "tile";
  let description = [{
    An array of numbers, as a value: `f32[64, N]`. Each extent is an expression
    of the kernel's symbols. `N pad 1024` gives an axis more lanes than its
    extent, which no result can observe. `f32[1024] in #layout` says which
    thread holds which element. In a thread-level kernel a tile belongs to one
    thread. There is no tile of rank 0: that is a number.
  }];
  let parameters = (ins "Type":$elementType, ArrayRefParameter<"Expr">:$shape,
                        ArrayRefParameter<"int64_t">:$padding,
                        "Attribute":$layout);
  let extraClassDeclaration = [{
    unsigned getRank() const { return getShape().size(); }
    /// The lanes along `axis`: its padding, or else its constant extent.
    std::optional<int64_t> getLanes(unsigned axis) const;
    /// Whether each extent is a constant, with no padding.
    bool isStatic() const;
  }];
}

def Tile_ViewType : Tile_Type<"View", "view"> {
  let summary = "view";
  let description = [{
    Strided memory, seen through a chain of meta-operations. A view has one or
    more levels, and each element of a level is the next level:
    `view<f32[M, 4][1, 256]>` is M by 4 blocks of 1 by 256 numbers.
    `view<f32>` is one number. The elements of a `view<ptr<f32>[N]>` are
    pointers, which are loaded and stored one at a time.
  }];
  let parameters = (ins "Type":$elementType, ArrayRefParameter<"Expr">:$shape,
                        ArrayRefParameter<"int64_t">:$levelRanks);
  let builders = [
    TypeBuilderWithInferredContext<(ins "Type":$elementType,
                                        "ArrayRef<Expr>":$shape), [{
      return $_get(elementType.getContext(), elementType, shape,
                   ArrayRef<int64_t>(int64_t(shape.size())));
    }]>];
  let extraClassDeclaration = [{
    /// The axes of all levels, which getShape() lists outermost first.
    unsigned getRank() const { return getShape().size(); }
    unsigned getNumLevels() const { return getLevelRanks().size(); }
    /// The position in getShape() of the first axis of `level`.
    unsigned getLevelStart(unsigned level) const;
    ArrayRef<Expr> getLevel(unsigned level) const;
  }];
}

def Tile_PointerType : Tile_Type<"Pointer", "ptr"> {
  let summary = "pointer";
  let description = [{
    The address of a number: `ptr<f32>` in global memory, `ptr<f32, shared>` or
    `ptr<f32, register>`. The address in a `ptr<f32, align 16>` or a
    `ptr<f32, shared, align 16>` is a multiple of that many bytes. In memory
    a pointer is its address, as a `ui64`.
  }];
  let parameters = (ins "Type":$elementType, "Space":$space, "int64_t":$alignment);
  let builders = [
    TypeBuilder<(ins "Type":$elementType, "Space":$space), [{
      return $_get($_ctxt, elementType, space, 0);
    }]>];
  let extraClassDeclaration = [{
    /// The same pointer with no stated alignment, which getAlignment() gives as 0.
    PointerType getPlain() const {
      return get(getContext(), getElementType(), getSpace());
    }
  }];
}

def Tile_VariableType : Tile_Type<"Variable", "var"> {
  let summary = "variable";
  let description = "A name that can be assigned a number or a tile: `var<f32>`.";
  let parameters = (ins "Type":$valueType);
}

def Tile_LiteralType : Tile_Type<"Literal", "literal"> {
  let summary = "literal";
  let description = [{
    The type of a constant that was written without one. It takes the type of
    the values that it meets; failing that, the one given here.
  }];
  let parameters = (ins "Type":$defaultType);
}

def Tile_Number : Type<CPred<"::tile::isNumber($_self)">, "number">;
def Tile_Data : AnyTypeOf<[Tile_Number, Tile_TileType], "number or tile">;
def Tile_Operand : AnyTypeOf<[Tile_Number, Tile_TileType, Tile_LiteralType],
                             "number or tile">;
def Tile_Mask : Type<
    And<[Tile_Data.predicate, CPred<"::tile::getElementType($_self).isInteger(1)">]>,
    "i1 or tile of i1">;
def Tile_IndexData : Type<CPred<"::tile::isIndexData($_self)">,
                          "index, signed integer or tile of them">;
def Tile_Carried : AnyTypeOf<[Tile_Number, Tile_TileType, Tile_PointerType],
                             "number, tile or pointer">;
def Tile_Stored : AnyTypeOf<[Tile_Operand, Tile_PointerType], "number, tile or pointer">;
def Tile_Parameter : AnyTypeOf<[Tile_Carried, Tile_ViewType],
                               "number, tile, pointer or view">;

#endif // TILE_TYPES_TD
