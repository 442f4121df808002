"""Lane-wise operations. The dialect promotes; this only broadcasts, and keeps indices symbolic."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable, Sequence
from typing import Any

from tilec import _core, _dtypes
from tilec._core import Expr
from tilec._dtypes import DType, float32, float64, index, int1
from tilec._frontend import values
from tilec._frontend.sizes import ONE, ZERO
from tilec._frontend.trace import current
from tilec._frontend.values import Constant, Extents, Value

_ON_INDICES: dict[str, Callable[..., Expr]] = {
    "neg": operator.neg,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "floordiv": operator.floordiv,
    "mod": operator.mod,
    "min": Expr.min,
    "max": Expr.max,
}
# Each gives the conditions under which it is true, from the difference of its operands.
_TESTS: dict[str, Callable[[Expr], tuple[Expr, ...]]] = {
    "lt": lambda excess: (-excess - ONE,),
    "le": lambda excess: (-excess,),
    "gt": lambda excess: (excess - ONE,),
    "ge": lambda excess: (excess,),
    "eq": lambda excess: (excess, -excess),
    "ne": lambda excess: (excess.max(-excess) - ONE,),
}
_KEEP_WIDE = {"neg", "abs", "add", "sub", "mul", "div", "min", "max"}


def _is_index(value: Value | Constant) -> bool:
    if isinstance(value, Value):
        return value.dtype is index and (value.expr is not None or not value.extents)
    # A larger constant is a hash's, whose products must wrap.
    return type(value) is int and abs(value) < 1 << 31


def _symbolic(op: str, operands: Sequence[Value | Constant], extents: Extents) -> Any:
    if op == "and" and all(isinstance(x, Value) and x.conditions is not None for x in operands):
        both = [c for x in operands if isinstance(x, Value) for c in x.conditions or ()]
        return Value(int1, extents, conditions=tuple(dict.fromkeys(both)))
    has_value = any(isinstance(x, Value) for x in operands)
    if (
        not (op in _ON_INDICES or op in _TESTS)
        or not has_value
        or not all(map(_is_index, operands))
    ):
        return None
    exprs = [values.to_index(x) for x in operands]
    if op in _ON_INDICES:
        expr = _ON_INDICES[op](*exprs)
        return Value(index, extents, expr=expr) if extents else values.from_expr(expr)
    conditions = _TESTS[op](exprs[0] - exprs[1])
    if not extents and conditions[0].constant is not None:
        return all((condition.constant or 0) >= 0 for condition in conditions)
    return Value(int1, extents, conditions=conditions)


def apply(op: str, *things: Any, fastmath: bool = False) -> Any:
    """The elementwise op of that name."""
    given = [values.operand(thing) for thing in things]
    extents = values.common_extents(*map(values.extents_of, given))
    valid = values.lanewise_valid(given, extents)
    operands = [
        values.spread(x, extents) if isinstance(x, Value) and x.extents else x for x in given
    ]
    with contextlib.suppress(OverflowError):
        if (result := _symbolic(op, operands, extents)) is not None:
            return result.with_valid(valid) if isinstance(result, Value) else result

    def emit(is_wide: bool) -> _core.Value:
        handles = [
            values.literal(x) if not isinstance(x, Value) else (is_wide and x.wide) or x.ir
            for x in operands
        ]
        return current().emit(f"tile.{op} {{}}" + " {fastmath}" * fastmath, handles)

    typed = [x for x in operands if isinstance(x, Value)]
    result = Value.of(emit(any(x.dtype is float64 for x in typed)), valid)
    if op in _KEEP_WIDE and typed and all(x.wide for x in typed):
        result.wide = emit(is_wide=True)
    return result


def cast(thing: Any, dtype: DType, *, saturate: bool = False) -> Value:
    value = values.operand(thing)
    if isinstance(value, Value):
        if value.dtype is dtype and not saturate and not value.wide:
            return value
        handle = value.wide if value.wide and dtype is not float32 else value.ir
    elif dtype is index and type(value) is int and index.min <= value <= index.max:
        return Value(index, expr=Expr(value))
    else:
        handle = values.literal(value)
    syntax = "tile.cast {}" + " saturate" * saturate + f" : {dtype.ir_name}"
    return Value.of(current().emit(syntax, handle), value.valid if isinstance(value, Value) else ())


def convert(thing: Any, dtype: DType, extents: Extents) -> Value:
    """`thing` as a tile of that type and shape."""
    value = values.operand(thing)
    is_exact = isinstance(value, float) and dtype.primitive_bitwidth >= 16 and dtype.is_floating()
    if extents and (is_exact or (type(value) is int and value in (0, 1) and dtype is not int1)):
        syntax, holes = values.type_syntax(dtype, extents)
        return Value.of(current().emit(f"tile.constant {{}} : {syntax}", value, *holes))
    return values.spread(cast(value, dtype), extents)


def truth(thing: Any) -> Value | bool:
    """A condition: a Python bool if it is static, or else a mask."""
    if not isinstance(thing, values.Operand):
        return bool(thing)
    value = thing.load()
    if value.expr is not None:
        result: Value | bool = apply("ne", value, 0)
        return result
    return cast(value, int1)


def negate(thing: Any) -> Any:
    condition = truth(thing)
    if isinstance(condition, bool):
        return not condition
    if condition.conditions is not None and len(condition.conditions) <= 1:
        opposite = (-(condition.conditions or (ZERO,))[0] - ONE,)
        return Value(int1, condition.extents, conditions=opposite, valid=condition.valid)
    return apply("not", condition)


def select(condition: Any, if_true: Any, if_false: Any) -> Any:
    return apply("select", truth(condition), if_true, if_false)


def type_of(thing: Any) -> DType:
    value = values.operand(thing)
    return value.dtype if isinstance(value, Value) else values.to_value(value).dtype


def promote(a: DType, b: DType) -> DType:
    return _dtypes.dtype(a.ir.promote(b.ir))
