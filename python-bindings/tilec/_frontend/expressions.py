"""Evaluates Python's expressions. Static parts run as in Python, and the rest emit ops."""

from __future__ import annotations

import ast
import functools
import operator
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tilec import _dtypes
from tilec._core import Error
from tilec._frontend import arithmetic, calls, control, values
from tilec._frontend.frames import Frame, watch
from tilec._frontend.memory import Reference
from tilec._frontend.trace import current
from tilec._frontend.values import Value
from tilec._symbol import Symbol

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Not: arithmetic.negate,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: _contains(item, items),
    ast.NotIn: lambda item, items: arithmetic.negate(_contains(item, items)),
}


def _contains(item: Any, items: Any) -> Any:
    if not isinstance(item, values.Operand):
        return item in items
    return functools.reduce(operator.or_, (item == one for one in items), False)


def _admit(thing: Any) -> Any:
    """An object from outside the kernel, as its code sees it."""
    if isinstance(thing, Symbol):
        return values.operand(thing)
    if type(thing).__module__.startswith("triton."):
        kind = type(thing).__name__
        return (
            thing.value
            if kind == "constexpr"
            else _dtypes.any_type(thing)
            if kind in ("dtype", "pointer_type")
            else thing
        )
    return thing


def read(thing: Any) -> Any:
    """What a variable gets that is assigned `thing`."""
    return thing.load() if isinstance(thing, Reference) and thing.is_read_by_name else thing


def _has_no_effect(*nodes: ast.expr) -> bool:
    """Whether evaluating these is harmless, and cheap, where Python would not."""
    effects = ast.Call | ast.NamedExpr | ast.Subscript
    return not any(isinstance(part, effects) for node in nodes for part in ast.walk(node))


class Expressions:
    def __init__(self, frame: Frame) -> None:
        self.frame = frame

    def evaluate(self, node: ast.AST) -> Any:
        self.frame.node = node
        method = getattr(self, f"_{type(node).__name__.lower()}", None)
        if method is None:
            raise Error(f"a kernel cannot have this kind of Python ({type(node).__name__})")
        return method(node)

    def at(self, node: ast.AST, function: Callable[..., Any], *args: Any) -> Any:
        self.frame.node = node
        return function(*args)

    def assign(self, target: ast.expr, value: Any) -> None:
        raise NotImplementedError

    def _constant(self, node: ast.Constant) -> Any:
        return node.value

    def _name(self, node: ast.Name) -> Any:
        return _admit(self.frame.lookup(node.id))

    def _attribute(self, node: ast.Attribute) -> Any:
        owner = self.evaluate(node.value)
        value = self.at(node, getattr, owner, node.attr)
        is_module = isinstance(owner, types.ModuleType) and not owner.__name__.startswith("tilec")
        if is_module and vars(owner).get(node.attr) is value:
            watch(vars(owner), node.attr, value)
        return _admit(value)

    def _subscript(self, node: ast.Subscript) -> Any:
        owner, key = self.evaluate(node.value), self.evaluate(node.slice)
        return _admit(self.at(node, operator.getitem, owner, key))

    def _slice(self, node: ast.Slice) -> slice:
        return slice(
            *(part and self.evaluate(part) for part in (node.lower, node.upper, node.step))
        )

    def _items(self, nodes: Sequence[ast.expr]) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            is_starred = isinstance(node, ast.Starred)
            value = self.evaluate(node.value if isinstance(node, ast.Starred) else node)
            items += value if is_starred else [value]
        return items

    def _list(self, node: ast.List | ast.Tuple) -> list[Any]:
        return [read(item) for item in self._items(node.elts)]

    def _tuple(self, node: ast.Tuple) -> tuple[Any, ...]:
        return tuple(self._list(node))

    def _dict(self, node: ast.Dict) -> dict[Any, Any]:
        result: dict[Any, Any] = {}
        for key, item in zip(node.keys, node.values, strict=True):
            value = read(self.evaluate(item))
            result.update({self.evaluate(key): value} if key else value)
        return result

    def _joinedstr(self, node: ast.JoinedStr) -> str:
        return "".join(map(self.evaluate, node.values))

    def _formattedvalue(self, node: ast.FormattedValue) -> str:
        value = self.evaluate(node.value)
        value = repr(value) if node.conversion == ord("r") else value
        return format(value, self.evaluate(node.format_spec) if node.format_spec else "")

    def _namedexpr(self, node: ast.NamedExpr) -> Any:
        value = read(self.evaluate(node.value))
        self.assign(node.target, value)
        return value

    def _lambda(self, node: ast.Lambda) -> Any:
        return calls.define(node, self.frame, self.evaluate)

    def _listcomp(self, node: ast.ListComp | ast.GeneratorExp) -> list[Any]:
        inner = type(self)(Frame(self.frame.function, node, self.frame))
        current().frames.append(inner.frame)
        items = [read(inner.evaluate(node.elt)) for _ in inner._iterate(node.generators)]
        current().frames.pop()
        return items

    _generatorexp = _listcomp

    def _iterate(self, clauses: Sequence[ast.comprehension]) -> Iterator[None]:
        if not clauses:
            yield
            return
        for item in self.evaluate(clauses[0].iter):
            self.assign(clauses[0].target, item)
            if all(self.evaluate(test) for test in clauses[0].ifs):
                yield from self._iterate(clauses[1:])

    def _unaryop(self, node: ast.UnaryOp) -> Any:
        return self.at(node, OPERATORS[type(node.op)], self.evaluate(node.operand))

    def _binop(self, node: ast.BinOp) -> Any:
        left = read(self.evaluate(node.left))
        return self.at(node, OPERATORS[type(node.op)], left, self.evaluate(node.right))

    def _compare(self, node: ast.Compare) -> Any:
        def compare(left: Any, position: int) -> Any:
            right = self.evaluate(node.comparators[position])
            result = self.at(node, OPERATORS[type(node.ops[position])], left, right)
            rest = node.comparators[position + 1 :]
            if not rest:
                return result
            return self._short_circuit(True, result, lambda: compare(right, position + 1), rest)

        return compare(self.evaluate(node.left), 0)

    def _boolop(self, node: ast.BoolOp) -> Any:
        def join(first: ast.expr, *rest: ast.expr) -> Any:
            left = self.evaluate(first)
            if not rest:
                return left
            return self._short_circuit(
                isinstance(node.op, ast.And), left, lambda: join(*rest), rest
            )

        return join(*node.values)

    def _short_circuit(
        self, is_and: bool, left: Any, rest: Callable[[], Any], nodes: Sequence[ast.expr]
    ) -> Any:
        left = read(left)
        condition = arithmetic.truth(left)
        if isinstance(condition, bool):
            return rest() if condition == is_and else left
        if not self._is_lanewise(condition, *nodes):
            return self.choose(condition, *((rest, lambda: left)[:: 1 if is_and else -1]))
        right = values.operand(rest())
        if left.dtype.is_bool() and arithmetic.type_of(right).is_bool():
            return left & right if is_and else left | right
        return arithmetic.select(condition, *((right, left) if is_and else (left, right)))

    @staticmethod
    def _is_lanewise(condition: Value, *nodes: ast.expr) -> bool:
        return bool(condition.extents) or current().is_lanewise or _has_no_effect(*nodes)

    def _ifexp(self, node: ast.IfExp) -> Any:
        condition = arithmetic.truth(self.evaluate(node.test))
        if isinstance(condition, bool):
            return self.evaluate(node.body if condition else node.orelse)
        arms: list[Callable[[], Any]] = [
            functools.partial(self.evaluate, arm) for arm in (node.body, node.orelse)
        ]
        if self._is_lanewise(condition, node.body, node.orelse):
            found = [arm() for arm in arms]
            if condition.extents or all(map(values.is_number_like, found)):
                return self.at(node, arithmetic.select, condition, *found)
        return self.at(node, self.choose, condition, *arms)

    def choose(self, condition: Value, *arms: Callable[[], Any]) -> Any:
        """The value of the first of two arms where `condition` is true, and else the second's."""
        variables = self.frame.variables

        def run(arm: Callable[[], Any]) -> None:
            variables["the value"] = read(arm())

        control.branch(condition, [functools.partial(run, arm) for arm in arms])
        value = self.frame.lookup("the value")
        del variables["the value"]
        return value

    def arguments(self, node: ast.Call) -> tuple[Any, list[Any], dict[str, Any]]:
        """What to call, and with what."""
        function, args = self.evaluate(node.func), self._items(node.args)
        keywords: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            keywords.update({keyword.arg: value} if keyword.arg else value)
        self.frame.node = node
        return calls.resolve(function, args, keywords), args, keywords

    def _call(self, node: ast.Call) -> Any:
        function, args, keywords = self.arguments(node)
        return function(*args, **keywords)
