"""The variables of the functions that are being traced."""

from __future__ import annotations

import ast
import builtins
import types
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from tilec import _trees
from tilec._frontend.sizes import NotStatic
from tilec._frontend.source import Place
from tilec._frontend.trace import current

# Hidden variables: how the statements so far have ended, and what `return` gave.
EXIT, RESULT = "$exit", "$result"
RUNNING, CONTINUE, BREAK, RETURN = range(4)


class Unknowable:
    """The value of a variable after paths that disagree on it. Only using it is an error."""

    def __init__(self, reason: str, remedy: Callable[[], None] | None = None) -> None:
        self._reason, self._remedy = reason, remedy

    def refuse(self, what: str, may_retrace: bool = True) -> NoReturn:
        if self._remedy and may_retrace:
            self._remedy()
        raise NotStatic(f"{what} {self._reason}")


class Frame:
    def __init__(self, function: types.FunctionType, node: ast.AST, outer: Frame | None) -> None:
        """`outer` is the frame that defined a nested function, all inside `function`."""
        self.function = function
        self.outer = outer
        self.node: Any = node
        self.variables: dict[str, Any] = {EXIT: RUNNING}
        # The parameters that stand for memory, so that assigning one stores.
        self.outputs: set[str] = set()

    @property
    def place(self) -> Place:
        return self.function.__code__.co_filename, self.node.lineno, self.node.col_offset + 1

    def lookup(self, name: str) -> Any:
        if name in self.variables:
            value = self.variables[name]
            return value.refuse(f"'{name}'") if isinstance(value, Unknowable) else value
        if self.outer:
            return self.outer.lookup(name)
        code = self.function.__code__
        if name in code.co_freevars:
            assert self.function.__closure__ is not None
            cell = self.function.__closure__[code.co_freevars.index(name)]
            return watch(cell, "cell_contents", cell.cell_contents)
        if name not in code.co_varnames + code.co_cellvars:
            if name in self.function.__globals__:
                return watch(self.function.__globals__, name, self.function.__globals__[name])
            if hasattr(builtins, name):
                return getattr(builtins, name)
        raise NameError(f"'{name}' is not defined")


def watch(holder: object, name: str, value: Any) -> Any:
    """Makes a later call trace again if it finds another value there."""
    current().watches[id(holder), name] = holder, name, value
    return value


Slot = tuple[int, Any]


class State:
    """What the variables hold now, and each list, dict and record that they reach."""

    def __init__(self, containers: dict[int, Any] | None = None) -> None:
        if containers is None:
            containers = {}
            for frame in current().frames:
                scope: Frame | None = frame
                while scope:
                    _collect(scope.variables, containers)
                    scope = scope.outer
        self._containers = containers
        self.slots: dict[Slot, Any] = {
            (identity, key): value
            for identity, container in containers.items()
            for key, value in _entries(container)
        }

    def again(self) -> State:
        """What the same containers hold by now."""
        return State(self._containers)

    def is_variable(self, slot: Slot) -> bool:
        return (slot[0], EXIT) in self.slots

    def restore(self, changes: dict[Slot, Any] | None = None) -> None:
        for container in self._containers.values():
            container.clear()
        for (identity, key), value in {**self.slots, **(changes or {})}.items():
            container = self._containers[identity]
            if isinstance(container, list):
                container.append(value)
            else:
                container[key] = value


def _entries(container: Any) -> Iterable[tuple[Any, Any]]:
    return container.items() if isinstance(container, dict) else enumerate(container)


def _collect(thing: Any, containers: dict[int, Any]) -> None:
    if _trees.is_record(type(thing)) and hasattr(thing, "__dict__"):
        thing = vars(thing)
    if isinstance(thing, list | dict) and id(thing) not in containers:
        containers[id(thing)] = thing
    elif not isinstance(thing, tuple):
        return
    for _, child in _entries(thing):
        _collect(child, containers)
