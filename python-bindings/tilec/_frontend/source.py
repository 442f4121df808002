"""Finds the syntax tree of a function, and shows places in it."""

from __future__ import annotations

import ast
import inspect
import linecache
import textwrap
import types
import weakref
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from tilec._core import Error

Definition = ast.FunctionDef | ast.Lambda
Place = tuple[str, int, int]

# By identity, as equal code objects may come from different files.
_trees: dict[int, Definition | None] = {}


def from_source(text: str, scope: Mapping[str, Any] | None = None) -> Any:
    """Runs `text` with the names in `scope`, and gives the last function that it defines.

    This is for the prompt and for generated code, where Python keeps no source for a kernel.
    """
    text = textwrap.dedent(text)
    name = f"<source {zlib.crc32(text.encode()):08x}{len(text):x}>"
    tree = ast.parse(text, name)
    defined = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
    if not defined:
        raise Error("the text defines no function")
    linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    names = dict(scope or {})
    exec(compile(tree, name, "exec", dont_inherit=True), names)
    return names[defined[-1]]


def _find_lambda(code: types.CodeType, lines: list[str]) -> Definition | None:
    found = [
        node
        for node in ast.walk(ast.parse("".join(lines)))
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno
    ]
    if len(found) > 1 and hasattr(code, "co_positions"):
        spans = set(code.co_positions())
        found = [
            node
            for node in found
            if (node.body.lineno, node.body.end_lineno, node.body.col_offset)
            in {span[:3] for span in spans if span[3] == node.body.end_col_offset}
        ]
    return found[0] if len(found) == 1 else None


def _parse(function: types.FunctionType) -> Definition | None:
    code = function.__code__
    linecache.checkcache(code.co_filename)
    lines = linecache.getlines(code.co_filename, function.__globals__)
    if len(lines) < code.co_firstlineno:
        return None
    if code.co_name == "<lambda>":
        return _find_lambda(code, lines)
    # Blank lines and a block keep every line and column as it is in the file.
    block = inspect.getblock(lines[code.co_firstlineno - 1 :])
    is_nested = block[0][0].isspace()
    head = "if 1:" * is_nested + "\n" * (code.co_firstlineno - 1)
    node = ast.parse(head + "".join(block)).body[0]
    node = node.body[0] if isinstance(node, ast.If) else node
    return node if isinstance(node, ast.FunctionDef) and node.name == code.co_name else None


def find_tree(function: types.FunctionType) -> Definition | None:
    code = function.__code__
    if id(code) not in _trees:
        try:
            _trees[id(code)] = _parse(function)
        except SyntaxError:
            return None
        weakref.finalize(code, _trees.pop, id(code), None)
    return _trees[id(code)]


def tree_of(function: object) -> Definition:
    if not isinstance(function, types.FunctionType):
        raise TypeError(f"expected a Python function, found {type(function).__name__}")
    tree = find_tree(function)
    if tree is None:
        raise Error(
            f"cannot find the source of '{function.__name__}'; define it in a file or a notebook, "
            "or pass its text to tilec.from_source"
        )
    return tree


def show(places: Sequence[Place], message: str) -> str:
    """An error at the last of `places`, which the others have called."""
    parts = []
    for depth, (file, line, column) in enumerate(reversed(places[-8:])):
        what = "note: called from here" if depth else f"error: {message}"
        parts.append(f"{file}:{line}:{column}: {what}")
        if text := linecache.getline(file, line).rstrip():
            # Python counts a column in bytes.
            before = text.encode()[: column - 1].decode(errors="ignore")
            parts += [text, "".join(c if c == "\t" else " " for c in before) + "^"]
    return "\n".join(parts) or message
