tile_add_component(TileIR
  SOURCES Builder.cpp CollectiveOps.cpp CombinerOps.cpp CompositeOps.cpp
          ConstantOps.cpp Dialect.cpp EffectOps.cpp ElementwiseOps.cpp Expr.cpp
          ExprParser.cpp ExprPrinter.cpp FunctionOps.cpp FunctionSyntax.cpp
          IndexOps.cpp JoinedValues.cpp LoopAttributes.cpp MemoryOps.cpp
          OpSupport.cpp Ops.cpp Promotion.cpp RegionOps.cpp StatementOps.cpp
          Symbols.cpp Syntax.cpp Types.cpp VerifySymbols.cpp ViewOps.cpp
  USES Runtime Support)
