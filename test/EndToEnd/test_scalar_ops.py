"""Each elementwise op and cast gives on the GPU what it gives in the interpreter.

Operands come from memory, so that nothing folds. A kernel applies many ops, and writes one row of
its output for each. Without a GPU, the kernels are only assembled.
"""

import itertools
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pytest

from stages import Stage
from tile_capi import Program, numpy_dtype

INTEGERS = ("i8", "i16", "i32", "i64", "index", "ui8", "ui16", "ui32", "ui64")
FLOATS = ("f16", "bf16", "tf32", "f32", "f64")
TYPES = ("i1", *INTEGERS, *FLOATS)


def _calls(operands, names):
    return [f"tile.{name} {operands}" for name in names.split()]


ORDERINGS = _calls("%a, %b", "max min maxnum minnum")
COMPARISONS = _calls("%a, %b", "eq ne lt le gt ge")
BITWISE = ["tile.not %a", *_calls("%a, %b", "and or xor")]
ARITHMETIC = [
    *_calls("%a", "neg abs"),
    *_calls("%a, %b", "add sub mul floordiv mod rem"),
    "tile.fma %a, %b, %c",
]
INTEGER_ONLY = _calls("%a, %b", "ceildiv truncdiv shl shr")
ROUNDED = _calls("%a", "floor ceil trunc round sqrt")
MATH = [
    *_calls("%a", "rsqrt exp exp2 expm1 log log2 log1p sin cos tan tanh erf sigmoid"),
    *_calls("%a, %b", "pow atan2"),
]


def _stored(name):
    """The type that NumPy has for the same bits."""
    return {"index": "i64", "tf32": "f32"}.get(name, name)


@dataclass(frozen=True)
class Kernel:
    """Each row is an op on %a, %b and %c, or on what the prelude defines."""

    operand_type: str
    rows: dict  # From a result type to its rows.
    prelude: str = ""
    ulps: int = 0

    @property
    def source(self):
        views = [("inputs", self.operand_type, 3)]
        views += [(f"{name}s", name, len(rows)) for name, rows in self.rows.items()]
        arguments = (f"%{view}: view<{_stored(name)}[{size}, N]>" for view, name, size in views)
        lines = [
            f"tile.kernel @ops({', '.join(arguments)})",
            "grid [N ceildiv 128] threads [128] {",
            "%i = tile.index program.x * 128 + thread.x",
            "%inside = tile.test [%i < N]",
            "tile.if %inside {",
        ]
        for row, operand in enumerate("abc"):
            lines.append(f"%in{row} = tile.buffer_load %inputs[{row}, %i]")
            lines.append(f"%{operand} = tile.bitcast %in{row} : {self.operand_type}")
        lines.append(self.prelude)
        for name, rows in self.rows.items():
            for row, op in enumerate(rows):
                result = f"%{name}_{row}"
                lines.append(f"{result} = {op}")
                lines.append(f"{result}_bits = tile.bitcast {result} : {_stored(name)}")
                lines.append(f"tile.buffer_store {result}_bits, %{name}s[{row}, %i]")
        return "\n".join([*lines, "}", "}"])

    def run(self, stage, inputs):
        outputs = [
            np.zeros((len(rows), inputs.shape[1]), numpy_dtype(name))
            for name, rows in self.rows.items()
        ]
        stage.run(self.source, inputs, *outputs)
        return [row for output in outputs for row in output]


def _exact_kernel(name):
    rows = defaultdict(list, i1=[*COMPARISONS])
    rows[name] += [*ORDERINGS, "tile.select %less, %a, %c"]
    prelude = ["%less = tile.lt %a, %b"]
    if name == "i1":
        rows[name] += BITWISE
    elif name in FLOATS:
        # A product that is added must still be rounded first.
        prelude.append("%product = tile.mul %a, %b")
        rows[name] += [*ARITHMETIC, *ROUNDED, "tile.add %product, %c"]
        rows["f32" if name in ("f16", "bf16") else name].append("tile.div %a, %b")
    else:
        rows[name] += ARITHMETIC + BITWISE + INTEGER_ONLY
        # Constant divisors and shifts take paths of their own.
        constants = (0, 1, 4, 7, 100) if name.startswith("u") else (-8, -1, 0, 1, 4, 7, 100)
        for number, value in enumerate(constants):
            prelude.append(f"%k{number} = tile.constant {value} : {name}")
            rows[name] += _calls(f"%a, %k{number}", "floordiv ceildiv truncdiv mod rem shl shr")
    return Kernel(name, rows, "\n".join(prelude))


def _cast_kernel(name):
    rows = {to: [f"tile.cast %a : {to}"] for to in TYPES}
    for to in FLOATS:
        rows[to].append(f"tile.cast %a saturate : {to}")
    return Kernel(name, rows)


def _loop_kernel(name):
    """Hashes the counters of loops from %a to %b."""
    body = (
        "carry(%hash = %one) { %old = tile.mul %hash, %prime\n"
        "%new = tile.add %old, %k\ntile.yield %new }"
    )
    rows = [f"tile.for %k = %a to %b step {step} {body}" for step in ("%c", 1, 7, -1, -7)]
    prelude = "%one = tile.constant 1 : index\n%prime = tile.constant 31 : index"
    return Kernel(name, {"index": rows}, prelude)


KERNELS = {
    **{f"exact-{name}": _exact_kernel(name) for name in TYPES},
    **{f"cast-{name}": _cast_kernel(name) for name in TYPES},
    **{f"math-{name}": Kernel(name, {name: MATH}, ulps=4) for name in FLOATS},
}
EXPONENTIALS = Kernel("f32", {"f32": _calls("%a", "exp exp2 sigmoid")}, ulps=4)


def _from_bits(bits, dtype):
    return bits.astype(f"u{dtype.itemsize}").view(dtype)


def _ties(exponents):
    """Halfway between two numbers of each float type: where rounding twice goes wrong."""
    return [
        (2**digits + odd) * 2 ** (exponent - digits)
        for exponent in exponents
        for digits in (8, 11, 24, 53)
        for odd in (1, 3)
    ]


def _integer_values(dtype, rng):
    """Edge values, which meet each other as operands, and others."""
    width = 8 * dtype.itemsize
    top = 2 ** (width - 1)
    edges = [0, 1, 2, 3, 7, width - 1, width, width + 1, top // 2, top - 1, top]
    others = [int(tie) + step for tie in _ties(range(8, width)) for step in (-1, 0, 1)]
    others += [65504, 65519, 65520]

    def with_negatives(values):
        wrapped = [sign * value % 2**width for value in values for sign in (1, -1)]
        return _from_bits(np.array(wrapped, np.uint64), dtype)

    random = _from_bits(rng.integers(0, 2**64, 2048, np.uint64), dtype)
    short = random[1024:] >> rng.integers(0, width, 1024).astype(dtype)
    return with_negatives(edges), np.concatenate([with_negatives(others), random[:1024], short])


def _float_values(dtype, rng):
    infinity = int(np.array(np.inf, dtype).view(f"u{dtype.itemsize}"))
    normal = infinity & -infinity
    extremes = [1, normal - 1, normal, infinity - 1, infinity, infinity + 1, infinity + normal // 2]
    edges = np.concatenate(
        [
            np.array([0, 0.1, 0.5, 1, 1.5, 2, 2.5, 3, 100], dtype),
            _from_bits(np.array(extremes, np.uint64), dtype),
        ]
    )
    limits = [2.0**width + step for width in (7, 8, 15, 16, 31, 32, 63, 64) for step in (-1, 0, 1)]
    ties = np.array([*limits, 65520, 2.0**-25, 2.0**-134, *_ties((-14, 0, 15, 127))], np.float64)
    near = np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    others = [
        np.concatenate([near, -near, rng.normal(0, 1, 512), rng.normal(0, 40, 512)]).astype(dtype),
        _from_bits(rng.integers(0, 2**64, 1024, np.uint64), dtype),
    ]
    return np.concatenate([edges, -edges]), np.concatenate(others)


def _operands(name, rng):
    """Three rows: each pair of edge values, and then the others."""
    dtype = numpy_dtype(name)
    if name == "i1":
        edges, others = np.array([0, 1, 2, 255], np.uint8).view(dtype), np.zeros(0, dtype)
    else:
        edges, others = (_float_values if name in FLOATS else _integer_values)(dtype, rng)
    a = np.concatenate([np.repeat(edges, len(edges)), others])
    b = np.concatenate([np.tile(edges, len(edges)), rng.permutation(others)])
    operands = np.stack([a, b, rng.permutation(a)])
    if name == "tf32":
        operands.view(np.uint32)[...] &= np.uint32(0xFFFFE000)
    return operands


def _ranks(values):
    """Numbers the floats of a type in order, as Python integers, with -0 just below +0."""
    bits = values.view(f"i{values.itemsize}").astype(object)
    return np.where(bits < 0, -(2 ** (8 * values.itemsize - 1)) - 1 - bits, bits)


def _mismatches(found, expected, name, ulps):
    bits = f"u{found.itemsize}"
    wrong = np.flatnonzero(found.view(bits) != expected.view(bits))
    if name not in FLOATS:
        return wrong
    found, expected = found[wrong], expected[wrong]
    close = np.abs(_ranks(found) - _ranks(expected)) <= ulps * (2**13 if name == "tf32" else 1)
    # Any NaN is as good as another.
    either_nan, both_nan = (
        np.isnan(found) | np.isnan(expected),
        np.isnan(found) & np.isnan(expected),
    )
    return wrong[~np.where(either_nan, both_nan, close.astype(bool))]


def _compare(kernel, stage, inputs):
    found = kernel.run(stage, inputs)
    expected = kernel.run(Stage("unlowered", "interpreter"), inputs)
    rows = [(name, op) for name, ops in kernel.rows.items() for op in ops]
    problems = []
    for (name, op), got, want in zip(rows, found, expected, strict=True):
        if len(wrong := _mismatches(got, want, name, kernel.ulps)):
            at = wrong[0]
            problems.append(
                f"{op}: {len(wrong)} wrong; for {inputs[:, at].tolist()} "
                f"expected {want[at]!r}, found {got[at]!r}"
            )
    assert not problems, "\n".join([kernel.prelude, *problems])


@pytest.mark.parametrize("name", KERNELS)
def test_agrees_with_the_interpreter(native, rng, name):
    kernel = KERNELS[name]
    with np.errstate(all="ignore"):
        _compare(kernel, native, _operands(kernel.operand_type, rng))


@pytest.mark.parametrize("name", ["i32", "index"])
def test_loops_up_to_the_ends_of_their_type(native, name):
    limits = np.iinfo(numpy_dtype(name))
    steps = (limits.min, -9, -1, 0, 1, 9, limits.max)
    bounds = [
        (low + start, low + end, step)
        for low in (limits.min, -10, limits.max - 20)
        for start, end, step in itertools.product((0, 3, 20), (0, 3, 20), steps)
    ]
    _compare(_loop_kernel(name), native, np.array(bounds, limits.dtype).T.copy())


def test_exponentials_over_their_whole_range(native):
    # Evenly from underflow to overflow, and then evenly through the bit patterns.
    line = np.linspace(-151, 129, 2**18, dtype=np.float32)
    patterns = np.arange(0, 2**32, 16411, dtype=np.uint64).astype(np.uint32).view(np.float32)
    with np.errstate(all="ignore"):
        _compare(EXPONENTIALS, native, np.tile(np.concatenate([line, patterns]), (3, 1)))


@pytest.mark.parametrize("name", KERNELS)
def test_assembles(name):
    # The oldest architecture has the fewest instructions, so it takes the most expansions.
    assert Program(KERNELS[name].source, arch="sm_80").translate("cubin").startswith(b"\x7fELF")
