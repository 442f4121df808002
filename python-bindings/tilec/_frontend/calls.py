"""Calls. A helper is traced where it is called; other callables just run."""

from __future__ import annotations

import ast
import builtins
import functools
import importlib
import inspect
import math
import sys
import types
from collections.abc import Callable
from typing import Any

from tilec import _dtypes
from tilec._core import Error
from tilec._frontend import arithmetic, source, statements, values
from tilec._frontend.frames import RESULT, Frame, Unknowable
from tilec._frontend.memory import Elements, Reference
from tilec._frontend.trace import current
from tilec._frontend.values import Operand

_MAX_DEPTH = 32
_C_NAMES = {"fabs": "abs", "gamma": "tgamma"}
_LIBRARIES = {"tilec", "numpy", "torch", *sys.stdlib_module_names}


class Helper:
    """A function to trace: one of Python's, or one that the kernel defines inside `outer`."""

    def __init__(
        self,
        function: types.FunctionType,
        tree: source.Definition,
        signature: inspect.Signature,
        outer: Frame | None = None,
    ) -> None:
        self.function, self.tree, self.signature, self.outer = function, tree, signature, outer

    @staticmethod
    def of(function: types.FunctionType) -> Helper:
        signature = inspect.signature(function, follow_wrapped=False)
        return Helper(function, source.tree_of(function), signature)

    def bind(self, args: Any, keywords: Any) -> dict[str, Any]:
        bound = self.signature.bind(*args, **keywords)
        bound.apply_defaults()
        return dict(bound.arguments)

    def run(self, arguments: dict[str, Any], writes_through: bool) -> Frame:
        frames = current().frames
        if len(frames) >= _MAX_DEPTH:
            raise Error(f"calls nest past the limit of {_MAX_DEPTH}")
        frame = Frame(self.function, self.tree, self.outer)
        frame.variables.update(arguments)
        if writes_through:
            frame.outputs = {name for name, x in arguments.items() if isinstance(x, Reference)}
        # After an error the frame stays, to say where that was.
        frames.append(frame)
        statements.Statements(frame).run_function(self.tree)
        frames.pop()
        return frame

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        # As in NumPy, a slice is a view, but what numbers or tiles pick is a copy.
        given = self.bind(args, keywords)
        given.update({name: x.load() for name, x in given.items() if isinstance(x, Elements)})
        result = self.run(given, writes_through=False).variables.get(RESULT)
        return result.refuse("the result") if isinstance(result, Unknowable) else result


def define(tree: source.Definition, frame: Frame, evaluate: Callable[[ast.expr], Any]) -> Helper:
    """A `def` or a `lambda` inside a kernel."""
    kind, given = inspect.Parameter, tree.args
    ordered = [(a, kind.POSITIONAL_ONLY) for a in given.posonlyargs]
    positional = [*ordered, *((a, kind.POSITIONAL_OR_KEYWORD) for a in given.args)]
    defaults = [None] * (len(positional) - len(given.defaults)) + list(given.defaults)
    rows: list[Any] = [(*pair, d) for pair, d in zip(positional, defaults, strict=True)]
    rows.append((given.vararg, kind.VAR_POSITIONAL, None))
    pairs = zip(given.kwonlyargs, given.kw_defaults, strict=True)
    rows += [(a, kind.KEYWORD_ONLY, default) for a, default in pairs]
    rows.append((given.kwarg, kind.VAR_KEYWORD, None))
    parameters = [
        kind(a.arg, how, default=evaluate(d) if d else kind.empty) for a, how, d in rows if a
    ]
    return Helper(frame.function, tree, inspect.Signature(parameters), frame)


def _on_run_time_values(function: Any) -> Any:
    """What a function of Python's own means for them."""
    language = importlib.import_module("tilec.language")
    name = getattr(function, "__name__", "")
    if function is math.log:
        return lambda x, base=None: language.log(x) if base is None else _log(x) / _log(base)
    if getattr(function, "__module__", None) == "math":
        return getattr(language.libdevice, _C_NAMES.get(name, name), function)
    if getattr(builtins, name, None) is not function:
        return function
    replacements: dict[str, Any] = {
        "range": language.range,
        "print": language.device_print,
        "round": language.math.rint,
        "max": functools.partial(_fold, language.maximum),
        "min": functools.partial(_fold, language.minimum),
        "any": functools.partial(_fold, language.logical_or),
        "all": functools.partial(_fold, language.logical_and),
        "bool": arithmetic.truth,
        "float": _dtypes.float32,
        "int": _to_integer,
    }
    return replacements.get(name, function)


def _log(x: Any) -> Any:
    return call(math.log, x)


def _fold(function: Callable[[Any, Any], Any], *args: Any) -> Any:
    return functools.reduce(function, args[0] if len(args) == 1 else args)


def _to_integer(thing: Any) -> Any:
    value = values.to_value(thing)
    is_integer = value.dtype.is_int() and not value.dtype.is_bool()
    return value if is_integer else arithmetic.cast(value, _dtypes.int64)


def resolve(function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    """What to call for `function`. Bound arguments join `args` and `keywords`."""
    while isinstance(function, functools.partial | types.MethodType):
        if isinstance(function, types.MethodType):
            args.insert(0, function.__self__)
            function = function.__func__
        else:
            args[:0] = function.args
            keywords.update({**function.keywords, **keywords})
            function = function.func
    if isinstance(function, Helper):
        return function
    if type(function).__module__.startswith("triton.") and hasattr(function, "fn"):
        function = function.fn
    function = getattr(function, "__tile_function__", function)
    module = str(getattr(function, "__module__", None))
    if module.partition(".")[0] == "triton":
        language = importlib.import_module("tilec.language")
        home = language.extra.cuda if ".extra." in module else language
        return getattr(language.libdevice if "libdevice" in module else home, function.__name__)
    if isinstance(function, types.FunctionType):
        is_own = module.partition(".")[0] not in _LIBRARIES and source.find_tree(function)
        return Helper.of(function) if is_own else function
    leaves = (x for arg in args for x in (arg if isinstance(arg, list | tuple) else [arg]))
    has_run_time_values = any(isinstance(leaf, Operand) for leaf in leaves)
    return _on_run_time_values(function) if has_run_time_values else function


def call(function: Any, *args: Any) -> Any:
    given: list[Any] = list(args)
    keywords: dict[str, Any] = {}
    return resolve(function, given, keywords)(*given, **keywords)
