"""Every cast, and the ops on the types that hardware lacks, against the evaluator.

A source of 16 bits or fewer takes every value; a wider one takes edge and seeded values. The unit
tests compare the evaluator with APFloat.
"""

import functools
import itertools

import ml_dtypes
import numpy as np
import pytest

from stages import CPU, CUDA, Stage
from storage import FLOATS, NARROW, TYPES, Typed, dtype_of, from_bits, to_bits, width_of
from tile_capi import Program, why_unavailable

UNLOWERED = Stage("unlowered", "interpreter")
# Only the second has instructions for 8-bit floats.
EXPANDED = [
    Stage(arch, "interpreter", f"tile-set-target{{target={arch}}},tile-expand-math")
    for arch in ("sm_80", "sm_90a")
]


@pytest.fixture(params=[*EXPANDED, CPU, CUDA], ids=lambda stage: stage.name)
def lowered(request):
    if reason := why_unavailable(request.param.target):
        pytest.skip(reason)
    return request.param


class Kernel:
    """Applies each row, a result type and an op, to %a, %b and %c."""

    def __init__(self, name, rows):
        self.name, self.rows = name, rows
        views = [(f"in{operand}", name) for operand in "abc"]
        views += [(f"out{number}", to) for number, (to, _) in enumerate(rows)]
        arguments = ", ".join(f"%{view}: view<{element}[N]>" for view, element in views)
        lines = [f"tile.kernel @ops({arguments}) {{"]
        for view, _ in views:
            lines.append(f"%{view}s = tile.tile %{view} [128]")
            lines.append(f"%{view}_part = tile.program %{view}s")
        lines += [f"%{operand} = tile.load %in{operand}_part" for operand in "abc"]
        for number, (_, op) in enumerate(rows):
            lines += [f"%r{number} = tile.{op}", f"tile.store %r{number}, %out{number}_part"]
        self.source = "\n".join([*lines, "}"])

    def run(self, stage, operands):
        outputs = [Typed(np.zeros(len(operands[0]), dtype_of(to)), to) for to, _ in self.rows]
        stage.run(self.source, *(Typed(operand, self.name) for operand in operands), *outputs)
        return [output.array for output in outputs]

    def compare(self, stage, operands):
        problems = []
        results = self.run(stage, operands), self.run(UNLOWERED, operands)
        for (to, op), found, expected in zip(self.rows, *results, strict=True):
            raw = f"V{found.itemsize}"
            same = found.view(raw) == expected.view(raw)
            if to in FLOATS:  # Any NaN is as good as another.
                with np.errstate(all="ignore"):
                    same |= np.isnan(found) & np.isnan(expected)
            if len(wrong := np.flatnonzero(~same)):
                *given, want, got = (
                    hex(to_bits(array[wrong[:1]])[0]) for array in (*operands, expected, found)
                )
                problems.append(f"{op}: {len(wrong)} wrong; {given} gives {got}, not {want}")
        assert not problems, "\n".join(problems)


def _cast_kernel(name):
    rows = [(to, f"cast %a : {to}") for to in TYPES]
    return Kernel(name, rows + [(to, f"cast %a saturate : {to}") for to in FLOATS])


def _ops_kernel(name):
    binary = ["add", "sub", "mul", "floordiv", "mod", "rem", "max", "min", "maxnum", "minnum"]
    unary = ["neg", "abs"]
    if name in FLOATS:
        unary += ["floor", "ceil", "trunc", "round", "sqrt"]
    else:
        binary += ["ceildiv", "truncdiv", "shl", "shr", "and", "or", "xor"]
    rows = [(name, f"{op} %a") for op in unary] + [(name, f"{op} %a, %b") for op in binary]
    rows += [("i1", f"{op} %a, %b") for op in ("eq", "ne", "lt", "le", "gt", "ge")]
    return Kernel(name, [*rows, (name, "fma %a, %b, %c")])


CASTS = {name: _cast_kernel(name) for name in TYPES}
OPS = {name: _ops_kernel(name) for name in ("i128", "ui128", "tf32", *NARROW)}


def _every_value(name):
    return from_bits(range(2 ** width_of(name)), name)


@functools.cache
def _ties():
    """Each number of each narrow float, the points halfway between, and those past the ends."""
    points = set()
    for name in NARROW:
        values = np.abs(_every_value(name).astype(np.float64))
        values = np.unique(values[np.isfinite(values)])
        values = np.array([0, *values, 2 * values[-1] - values[-2], 2 * values[-1]])
        points.update(values, (values[1:] + values[:-1]) / 2)
    for exponent, digits, odd in itertools.product((-136, -126, 0, 127), (8, 11, 24), (1, 3)):
        points.add((2**digits + odd) * 2.0 ** (exponent - digits))
    points.update([65520, 2.0**-25, 2.0**-134, 2.0**-137, 2.0**128 - 2.0**116, np.inf, np.nan])
    return np.array(sorted(points))


def _values(name, rng):
    width = width_of(name)
    if width <= 16:
        return _every_value(name)
    seeded = [int.from_bytes(rng.bytes(16), "little") % 2**width for _ in range(512)]
    if name in FLOATS:
        dtype, step = dtype_of(name), 2**13 if name == "tf32" else 1
        with np.errstate(all="ignore"):
            spread = rng.random(512) * 2.0 ** rng.integers(-140, 130, 512)
            points = to_bits(np.concatenate([_ties(), spread]).astype(dtype))
        near = [code + offset * step for code in points for offset in (-1, 0, 1)]
        codes = seeded + near + [code ^ 2 ** (width - 1) for code in near]
        return from_bits([code & -step for code in codes], name)
    ties = [
        (2**digits + odd) << shift
        for digits in (1, 2, 3, 4, 8, 11, 24, 53)
        for odd in (0, 1, 3)
        for shift in range(max(width - digits, 0))
        if shift % 8 in (0, 6, 7) or shift + digits == width - 1
    ]
    near = [sign * (tie + offset) for tie in ties for offset in (-1, 0, 1) for sign in (1, -1)]
    short = [code >> int(rng.integers(width)) for code in seeded]
    return from_bits([0, 1, -1, *near, *seeded, *short], name)


def _operands(name, rng):
    """Each pair of values, or of edge values and then some others; and a third operand."""
    if name in NARROW:
        edges, others = _every_value(name), np.zeros(0, dtype_of(name))
    elif name == "tf32":
        edges = np.array([0, -0.0, 1, -3, 2.0**-136, np.inf, np.nan], np.float32)
        others = _values(name, rng)
    else:
        sizes = [0, 1, 7, 63, 64, 127, 128, 2**64 - 1, 2**64, 2**127 - 1, 2**127]
        edges = from_bits([sign * size for size in sizes for sign in (1, -1)], name)
        others = _values(name, rng)
    a = np.concatenate([np.repeat(edges, len(edges)), others])
    b = np.concatenate([np.tile(edges, len(edges)), rng.permutation(others)])
    return a, b, rng.permutation(a)


@pytest.mark.parametrize("name", CASTS)
def test_casts(lowered, rng, name):
    CASTS[name].compare(lowered, [_values(name, rng)] * 3)


@pytest.mark.parametrize("name", OPS)
def test_ops(lowered, rng, name):
    OPS[name].compare(lowered, _operands(name, rng))


def test_a_subnormal_product_of_tf32_rounds_once(lowered):
    # Each product is just over half of the least tf32, and f32 would make many of them a tie.
    pairs = np.array([(x, 2**21 // x + 1) for x in range(1025, 2048)], np.float32) * 2.0**-79
    a, b = pairs.astype(np.float32).T.copy()
    (product,) = Kernel("tf32", [("tf32", "mul %a, %b")]).run(lowered, [a, b, a])
    assert np.all(product == np.float32(2.0**-136))


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
@pytest.mark.parametrize("name", TYPES)
def test_assembles(name, arch):
    for kernel in filter(None, (CASTS[name], OPS.get(name))):
        program = Program(kernel.source, arch=arch, general=True)
        assert program.translate("cubin").startswith(b"\x7fELF")


@pytest.mark.parametrize("name", ["tf32", *NARROW])
def test_reductions_and_dots(stage, rng, name):
    source = f"""
    tile.kernel @collect(%x: view<{name}[12, 40]>, %y: view<{name}[40, 8]>,
                         %tops: view<{name}[12]>, %sums: view<f32[40]>, %z: view<f32[12, 8]>) {{
      %a = tile.load %x
      %b = tile.load %y
      %top = tile.reduce max %a over [1]
      tile.store %top, %tops
      %sum = tile.reduce sum %a over [0]
      tile.store %sum, %sums
      %product = tile.dot %a, %b
      tile.store %product, %z
    }}"""
    choices = [0.5, 1, 2, 4] + [-0.5, -1.5, 0] * (name != "f8E8M0FNU")
    a, b = rng.choice(choices, (12, 40)), rng.choice(choices, (40, 8))
    tops, sums, z = np.zeros(12, dtype_of(name)), np.zeros(40, "f4"), np.zeros((12, 8), "f4")
    x, y = (Typed(values.astype(dtype_of(name)), name) for values in (a, b))
    stage.run(source, x, y, Typed(tops, name), sums, z)
    assert np.array_equal(tops.astype(np.float64), a.max(1))
    assert np.array_equal(sums, a.sum(0))
    assert np.array_equal(z, a @ b)


def test_the_greatest_of_nothing_is_the_lowest_narrow_float(stage):
    source = """
    tile.kernel @top(%x: view<f8E4M3FN[N]>, %y: view<f8E4M3FN>) {
      %v = tile.load %x
      %top = tile.reduce max %v over [0]
      tile.store %top, %y
    }"""
    y = np.zeros((), ml_dtypes.float8_e4m3fn)
    stage.run(source, np.zeros(0, y.dtype), y)
    assert y == -448


def test_reductions_of_128_bits(stage, rng):
    source = """
    tile.kernel @collect(%x: view<i128[N]>, %sum: view<i128[1]>, %top: view<i128[1]>) {
      %v = tile.load %x
      %s = tile.reduce sum %v over [0] keep
      tile.store %s, %sum
      %t = tile.reduce max %v over [0] keep
      tile.store %t, %top
    }"""
    values = [int.from_bytes(rng.bytes(16), "little", signed=True) for _ in range(301)]
    total, top = from_bits([0], "i128"), from_bits([0], "i128")
    stage.run(source, *(Typed(array, "i128") for array in (from_bits(values, "i128"), total, top)))
    assert to_bits(total) + to_bits(top) == [sum(values) % 2**128, max(values)]
