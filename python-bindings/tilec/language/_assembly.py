"""Inline PTX."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from tilec import _dtypes
from tilec._core import Error
from tilec._dtypes import DType
from tilec._frontend import values
from tilec._frontend.pointers import Pointer
from tilec._frontend.sizes import ONE
from tilec._frontend.trace import current
from tilec._frontend.values import Value

__all__ = ["asm", "inline_asm_elementwise"]

_REGISTERS = {
    "c": _dtypes.uint16,
    "h": _dtypes.uint16,
    "r": _dtypes.uint32,
    "l": _dtypes.uint64,
    "f": _dtypes.float32,
    "d": _dtypes.float64,
}


def _emit(
    template: str,
    types: list[Any],
    inouts: list[Any],
    inputs: list[Any],
    constraints: str | None,
    flags: str,
) -> list[Value]:
    clauses = {" inouts({})": inouts, " ins({})": inputs, " constraints {}": constraints}
    syntax = "".join(text for text, hole in clauses.items() if hole) + flags
    syntax += " : " * bool(types) + ", ".join(text for text, _ in types)
    holes = [hole for hole in clauses.values() if hole] + [x for _, more in types for x in more]
    create = current().effect if flags or not types else current().op
    return [*map(Value.of, create("tile.asm {}" + syntax, template, *holes).results)]


def asm(
    template: str,
    *inputs: Any,
    outputs: Any = (),
    inouts: Sequence[Any] = (),
    constraints: str | None = None,
    volatile: bool = False,
    memory: bool = False,
) -> Any:
    """Inline PTX, in a thread-level kernel. `outputs` is a type, or a sequence of them.

    `%0`, `%1`, ... are the outputs, the in-outs and the inputs. Gives the first two.
    """
    is_one = not isinstance(outputs, tuple | list)
    types = [_dtypes.dtype(dtype).ir for dtype in ([outputs] if is_one else outputs)]
    ins, both = (
        [x.address() if isinstance(x, Pointer) else values.to_value(x).ir for x in operands]
        for operands in (inputs, inouts)
    )
    syntaxes = [("{}", [kind]) for kind in (*types, *(operand.type for operand in both))]
    flags = " volatile" * volatile + " memory" * memory
    results = tuple(_emit(template, syntaxes, both, ins, constraints, flags))
    return results[0] if is_one and not inouts else results


def _word(dtype: DType) -> DType:
    return _dtypes.uint8.with_width(8 * dtype.itemsize)


def _per_register(dtype: DType, pack: int) -> int:
    count = min(max(4 // dtype.itemsize, 1), pack)
    if pack % count:
        raise Error(f"{pack} numbers of {dtype} do not fill whole registers")
    return count


def _register(letter: str, dtype: DType, count: int) -> DType:
    if letter not in _REGISTERS or _REGISTERS[letter].itemsize < count * dtype.itemsize:
        raise Error(f"the constraint '{letter}' is no register that holds {count} of {dtype}")
    return _REGISTERS[letter]


def _to_register(value: Value, letter: str, count: int) -> Any:
    """With `value` in each of its `count` places."""
    if letter == "n":
        return value
    register = _register(letter, value.dtype, count)
    if value.dtype is register:
        return value
    word = _word(value.dtype)
    bits = _word(register)(value.to(word, bitcast=value.dtype.is_floating()))
    if count > 1:
        bits = bits * sum(1 << word.primitive_bitwidth * place for place in range(count))
    return bits.to(register, bitcast=True)


def _from_register(register: Value, dtype: DType) -> Any:
    """The number in its first place."""
    if register.dtype is dtype:
        return register
    bits = _word(dtype)(register.to(_word(register.dtype), bitcast=True))
    return bits.to(dtype, bitcast=dtype.is_floating())


def _read_constraints(text: str, num_outputs: int, num_inputs: int) -> tuple[list[str], list[str]]:
    """A letter for each output, and for each input a letter or the output that it is tied to."""
    given = [part.strip() for part in text.split(",") if part.strip() and "~" not in part]
    outputs = [part.lstrip("=&") for part in given if part.startswith("=")]
    inputs = given[len(outputs) :]
    if (len(outputs), len(inputs)) != (num_outputs, num_inputs):
        raise Error(
            f"expected constraints for {num_outputs} outputs and {num_inputs} inputs, "
            f"found {len(outputs)} and {len(inputs)}"
        )
    if any(part.isdigit() and int(part) >= num_outputs for part in inputs):
        raise Error(f"a constraint is tied to an output, but there are only {num_outputs}")
    return outputs, inputs


def _translate(text: str, outputs: list[str], inputs: list[str]) -> str:
    """From LLVM's template to the dialect's, in which a tied input is first moved to its output."""
    numbers, moves = list(range(len(outputs))), ""
    for number, letter in enumerate(inputs, len(outputs)):
        numbers.append(int(letter) if letter.isdigit() else number)
        if letter.isdigit():
            width = _REGISTERS[outputs[int(letter)]].primitive_bitwidth
            moves += f"mov.b{width} %{letter}, %{number};\n"

    def replace(found: re.Match[str]) -> str:
        if found[0] in ("%", "$$"):
            return {"%": "%%", "$$": "$"}[found[0]]
        digits = found[1] or found[2]
        if not digits or int(digits) >= len(numbers):
            raise Error(f"expected '$$' or one of {len(numbers)} operands, found '{found[0]}'")
        return f"%{numbers[int(digits)]}"

    return moves + re.sub(r"%|\$\$|\$(?:(\d+)|\{(\d+)\})?", replace, text)


def inline_asm_elementwise(
    asm: str, constraints: str, args: Sequence[Any], dtype: Any, is_pure: bool, pack: int
) -> Any:
    """Runs PTX for each lane. `$0`, `$1`, ... are the registers of the results and then of `args`.

    The text works on `pack` lanes at once, and small numbers share a register of 32 bits. Which
    lanes it gets is unspecified; here they are `pack` copies of one.
    """
    is_one = not isinstance(dtype, tuple | list)
    dtypes = [_dtypes.dtype(one) for one in ([dtype] if is_one else dtype)]
    if not dtypes or not isinstance(pack, int) or pack < 1:
        raise Error("expected at least one type of result, and a `pack` from 1 up")
    given = [_dtypes.uint64(x) if isinstance(x, Pointer) else values.to_value(x) for x in args]
    extents = values.common_extents(*(x.extents for x in given))
    # Only a thread has numbers of its own.
    lanes = extents or (() if current().level == "thread" else (ONE,))

    # For each register, the result or the argument that it holds.
    results = [k for k, x in enumerate(dtypes) for _ in range(pack // _per_register(x, pack))]
    sources = [x for x in given for _ in range(pack // _per_register(x.dtype, pack))]
    outputs, inputs = _read_constraints(constraints, len(results), len(sources))
    types = [
        values.type_syntax(_register(letter, dtypes[k], _per_register(dtypes[k], pack)), lanes)
        for k, letter in zip(results, outputs, strict=True)
    ]
    letters = [outputs[int(letter)] if letter.isdigit() else letter for letter in inputs]
    registers = [
        _to_register(x, letter, _per_register(x.dtype, pack))
        for x, letter in zip(sources, letters, strict=True)
    ]
    found = _emit(
        _translate(asm, outputs, inputs),
        types,
        [],
        [(values.spread(x, lanes) if x.extents else x).ir for x in registers],
        "".join(outputs + letters).replace("c", "h"),
        " volatile memory" * (not is_pure or "~{memory}" in constraints),
    )
    valid = values.lanewise_valid(given, extents)
    tiles = [_from_register(found[results.index(k)], x) for k, x in enumerate(dtypes)]
    tiles = [x.with_valid(valid) if lanes == extents else x[0] for x in tiles]
    return tiles[0] if is_one else tuple(tiles)
