"""Containers of values: tuples, lists, dicts, dataclasses, and objects that flatten themselves.

Such an object has `__tile_flatten__(self)`, which gives its values and any constant, and the
class method `__tile_unflatten__(cls, values, constant)`.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any


def is_record(kind: type) -> bool:
    return hasattr(kind, "__tile_flatten__") or dataclasses.is_dataclass(kind)


def is_container(kind: type) -> bool:
    return issubclass(kind, tuple | list | dict) or is_record(kind)


def split(tree: Any) -> tuple[tuple[type, Any], tuple[Any, ...]]:
    """All that `join` needs but the children, and the children."""
    kind = type(tree)
    if hasattr(kind, "__tile_flatten__"):
        children, constant = tree.__tile_flatten__()
        return (kind, constant), tuple(children)
    if dataclasses.is_dataclass(kind):
        names = tuple(field.name for field in dataclasses.fields(tree))
        return (kind, names), tuple(getattr(tree, name) for name in names)
    if isinstance(tree, dict):
        return (kind, tuple(tree)), tuple(tree.values())
    return (kind, getattr(kind, "_fields", None)), tuple(tree)


def join(head: tuple[Any, Any], children: Sequence[Any]) -> Any:
    kind, detail = head
    if hasattr(kind, "__tile_flatten__"):
        return kind.__tile_unflatten__(tuple(children), detail)
    if dataclasses.is_dataclass(kind):
        record = object.__new__(kind)  # type: ignore[arg-type]
        for name, child in zip(detail, children, strict=True):
            object.__setattr__(record, name, child)
        return record
    if issubclass(kind, dict):
        return dict(zip(detail, children, strict=True))
    return (
        kind(*children) if detail else tuple(children) if issubclass(kind, tuple) else [*children]
    )


def map_leaves(
    function: Callable[[Any, str], Any], tree: Any, path: str = "", whole: type | None = None
) -> Any:
    """A copy of `tree` with `function` of each leaf and its path, depth first. A container of
    the type `whole` counts as a leaf."""
    if not is_container(type(tree)) or type(tree) is whole:
        return function(tree, path)
    head, children = split(tree)
    is_named = head[1] and not hasattr(tree, "__tile_flatten__")
    pairs = zip(head[1] if is_named else range(len(children)), children, strict=True)
    return join(head, [map_leaves(function, x, f"{path}_{name}", whole) for name, x in pairs])


def flatten(tree: Any) -> tuple[Any, list[Any]]:
    """The structure of `tree`, which can be compared, and its leaves."""
    if not is_container(type(tree)):
        return None, [tree]
    head, children = split(tree)
    parts = [flatten(child) for child in children]
    return (head, [part[0] for part in parts]), [leaf for part in parts for leaf in part[1]]


def unflatten(structure: Any, leaves: Sequence[Any]) -> Any:
    rest = iter(leaves)

    def build(node: Any) -> Any:
        return next(rest) if node is None else join(node[0], [build(child) for child in node[1]])

    return build(structure)
