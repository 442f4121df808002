"""The functions of tilec.language, against NumPy."""

import math

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_array_max_ulp

import tilec
import tilec.language as tl


def compute(run, text, expected, *inputs):
    names = ", ".join("xy"[: len(inputs)])
    scope = {"tl": tl, "math": math}
    kernel = tilec.kernel(tilec.from_source(f"def f({names}, out): out = {text}", scope))
    out = np.zeros_like(expected)
    run(kernel, *inputs, out)
    return out


X = np.array([[3, -1, 4, 1], [5, -9, 2, 6], [-5, 3, 5, 8]], "f")
TILES = {
    "tl.zeros_like(x) + tl.full((4,), 2, 'int8') + tl.arange(1, 5)": 0 * X + np.arange(3, 7),
    "tl.broadcast_to(x[0], 2, 4)": X[[0, 0]],
    "tl.expand_dims(x, (0, -1)).permute(3, 2, 0, 1)": X[None, ..., None].transpose(3, 2, 0, 1),
    "x.reshape(2, -1).T": X.reshape(2, -1).T,
    "tl.flip(x, 0) * tl.flip(x)": X[::-1] * X[:, ::-1],
    "tl.cat(x, x[:1] * 2)": np.vstack([X, X[:1] * 2]),
    "(x + 0)[1:, ::-2]": X[1:, ::-2],
    "tl.interleave(x, -x)": np.stack([X, -X], -1).reshape(3, 8),
    "tl.split(tl.join(x, 2 * x))[1]": 2 * X,
    "tl.gather(x, tl.argsort(x), 1)": np.sort(X),
    "x[tl.arange(0, 2) * 2]": X[::2],
    "tl.clamp(x, -2, 4) + tl.fma(x, x, 1)": X.clip(-2, 4) + X * X + 1,
    "tl.where((x > 2 or x < -6) and not x == 5, max(x, 4), abs(x))": np.where(
        ((X > 2) | (X < -6)) & (X != 5), np.maximum(X, 4), abs(X)
    ),
    "x.to(tl.int32, bitcast=True)": X.view("i"),
    "tl.int32(x) ** 3 // 2 + tl.cdiv(tl.int32(x), 4)": X**3 // 2 + np.ceil(X / 4),
    "tl.umulhi(tl.uint32(x * x), 2**31)": X * X // 2,
    "tl.sum(x, 0) + tl.prod(x, 0) + tl.min(x)": X.sum(0) + X.prod(0) + X.min(),
    "tl.max(x, 1, return_indices=True)[1] * 10 + tl.argmin(x)": X.argmax(1) * 10 + X.argmin(),
    "tl.any(x > 7, 1) + 2 * tl.all(x > -6, 1)": (X > 7).any(1) + 2 * (X > -6).all(1),
    "tl.moments(x, 1)[1]": X.var(1),
    "tl.softmax(x, 1)": np.exp(X) / np.exp(X).sum(1, keepdims=True),
    "tl.cumprod(x, 1)": X.cumprod(1),
    "tl.reduce((x, -x), 1, lambda a, b, c, d: (max(a, c), b * d))[0]": X.max(1),
    "tl.topk(x, 2)": -np.sort(-X)[:, :2],
    "tl.histogram(tl.int32(x), 6)": np.array([0, 1, 1, 2, 1, 2]),
    "tl.bucketize(x, tl.arange(0, 3) * 2.0)": np.searchsorted([0, 2, 4], X),
    "tl.dot(x, x.T, tl.full((3, 3), 1, tl.float32), input_precision='tf32')": X @ X.T + 1,
    "tl.reduce_or(tl.int32(x), 1)": np.bitwise_or.reduce(X.astype("i"), 1),
    "tl.bitonic_merge(tl.cat(x[0].sort(), x[1].sort(0, True)))": np.sort(X[:2], None),
    "tl.map_elementwise(lambda a, b, c, d: (a * c, b * d), x, x[0], pack=2)": X * X[0],
    "tl.swizzle2d(tl.arange(0, 3)[:, None], tl.arange(0, 4), 3, 4, 2)[1]": np.array(
        [[0, 0, 1, 1], [2, 2, 3, 3], [0, 1, 2, 3]]
    ),
    "tl.extra.cuda.libdevice.fdim(x, 2)": np.maximum(X - 2, 0),
    "(-x).view(2, 6).to(x.type.scalar)": -X.reshape(2, 6),
    "divmod(x, 4)[0] + divmod(7, x)[1]": X // 4 + 7 % X,
    "math.log(x * x + 1, 3) + tl.asinh(x=x * x)": np.log(X * X + 1) / np.log(3) + np.arcsinh(X * X),
    "tl.load((x.data_ptr() + x.offsets()).trans().expand_dims(0))": X.T[None],
    "tl.load(tl.broadcast_to(x.data_ptr() + 2, 2, 3))": np.full((2, 3), X[0, 2]),
    "tl.load(x, x > 0, other=7)": np.where(X > 0, X, 7),
    "tl.load(x[0][tl.int32(x)], other=7)": np.array(
        [[1, 7, 7, -1], [7, 7, 4, 7], [7, 1, 7, 7]], "f"
    ),
    "tl.load(x[0][tl.int32(x)], x != 3, other=7)": np.array(
        [[7, 7, 7, -1], [7, 7, 4, 7], [7, 7, 7, 7]], "f"
    ),
    "tl.load(x[0][tl.arange(2, 6)], other=7).cumsum()": np.array([4, 5, 12, 19], "f"),
    "math.ldexp(1, tl.int32(x))": 2**X,
    "tl.libdevice.ldexp(x, 3) + tl.libdevice.round(x / 2)": 8 * X
    + np.trunc(X / 2 + np.sign(X) / 2),
}


@pytest.mark.parametrize("text", TILES)
def test_tiles(run, text):
    assert_allclose(compute(run, text, TILES[text], X), TILES[text], rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "name", ["asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh", "log10", "cbrt"]
)
def test_composed_math_is_within_four_ulp(run, rng, name, dtype):
    sizes = np.concatenate([rng.random(50), np.logspace(-30, 30, 50), [0, 1, 89, 710, np.inf]])
    x = np.concatenate([sizes, -sizes]).astype(dtype)
    with np.errstate(all="ignore"):
        reference = getattr(np, "arc" + name[1:] if name[0] == "a" else name)
        expected = reference(x.astype(np.longdouble)).astype(dtype)
    found = compute(run, f"tl.libdevice.{name}(x)", expected, x)
    assert_array_equal(np.isnan(found), np.isnan(expected))
    assert_array_max_ulp(*np.nan_to_num([found, expected]), maxulp=4)


def test_a_load_with_other_is_not_an_earlier_load(run):
    @tilec.jit
    def kernel(x: tilec.Tensor(1).tile((8,)), total: tilec.Tensor(1).tile((1,))):
        total = tl.sum(x) + tl.sum(tl.load(x, other=10))

    total = np.zeros(1, "f")
    run(kernel, np.ones(5, "f"), total)
    assert total == 5 + 35


def test_a_tile_can_be_assigned_in_parts(run):
    @tilec.kernel
    def kernel(x, at):
        tile = +x
        tile[1:, ::2] = 0
        tile[at] += 10
        x = tile
        x[0, at : at + 2] = -1

    x = np.ones((3, 4), "i")
    run(kernel, x, 2)
    assert x.tolist() == [[1, 1, -1, -1], [0, 1, 0, 1], [10, 11, 10, 11]]


def test_sizes_of_one_broadcast_and_others_must_agree(run):
    @tilec.kernel
    def add(x, y):
        y += x

    for shape in (2, 3), (1, 3), (2, 1), (2, 3):
        x, y = np.arange(np.prod(shape)).reshape(shape), np.ones((2, 3))
        run(add, x, y)
        assert_array_equal(y, x + np.ones((2, 3)))
    with pytest.raises(tilec.Error, match=r"3 \(y.shape\[1\]\) and 4 \(x.shape\[1\]\) differ"):
        run(add, np.ones((2, 4), int), y)


def test_a_python_float_is_f32_but_beside_f64(run):
    @tilec.kernel
    def kernel(half, double, factor):
        tl.static_assert((half * 0.5).dtype is tl.float16)
        tl.static_assert((half * factor).dtype is tl.float32)
        double *= 1 - factor

    double = np.ones(1)
    run(kernel, np.ones(1, "e"), double, 0.1)
    assert double[0] == 1 - 0.1


def test_pointers_move_in_loops(run):
    @tilec.kernel(grid=lambda x, y, width: tl.cdiv(x.shape[1], width))
    def column_sums(x, y, width: tl.constexpr):
        columns = tl.program_id(0) * width + tl.arange(0, width)
        pointers, total = x.data_ptr() + columns, 0.0
        for _ in range(x.shape[0]):
            total += tl.load(pointers, columns < x.shape[1], other=0)
            pointers += x.stride(0)
        tl.store(y.data_ptr() + columns, total)

    y = np.zeros(4, "f")
    run(column_sums, X, y, width=3)
    assert_array_equal(y, X.sum(0))


def test_a_promise_of_alignment_is_checked():
    @tilec.kernel
    def kernel(x, start):
        pointer = tl.pointer_type(x.dtype, alignment=16)(x.data_ptr() + start)
        tl.store(pointer + tl.arange(0, 4), 1)

    x = np.zeros(6, "f")
    kernel.interpret(x, 4)
    assert x.tolist() == [0, 0, 0, 0, 1, 1]
    with pytest.raises(tilec.Error, match="align"):
        kernel.interpret(x, 1)


def test_atomics(run):
    @tilec.kernel(grid=5)
    def kernel(x):
        me = tl.program_id(0)
        tl.atomic_add(x[0], me, sem="relaxed")
        tl.atomic_max(x.data_ptr() + 1, me)
        tl.atomic_or(x[2:4], 1 << me)
        tl.atomic_cas(x.data_ptr() + 4, 0, 9)

    x = np.zeros(5, "i")
    run(kernel, x)
    assert x.tolist() == [10, 4, 31, 31, 9]


def test_print_leaves_out_overhang(capfd):
    @tilec.jit
    def kernel(x: tilec.Tensor(1).tile((4,))):
        tl.device_print("100% {}", x)

    kernel.interpret(np.array([7, 8]))
    assert sorted(capfd.readouterr().out.splitlines()) == ["100% {}[0] 7", "100% {}[1] 8"]


@pytest.mark.parametrize(
    "name", ["float16", "bfloat16", "float64", "float8_e5m2", "float8_e4m3fn", "float4_e2m1fn"]
)
def test_floats_know_their_format(name):
    dtype = tl.dtype(name)
    info = ml_dtypes.finfo(dtype.numpy)
    assert (dtype.exponent_width, dtype.fp_mantissa_width) == (info.nexp, info.nmant)
    assert (dtype.min, dtype.max, dtype.primitive_bitwidth) == (info.min, info.max, info.bits)


def test_integers_know_their_format():
    assert (tl.int8.min, tl.int8.max, tl.uint16.max) == (-128, 127, 65535)
    assert tl.uint8.with_width(64) is tl.dtype(np.uint64) is tl.dtype("u64")


def test_tritons_objects_are_accepted(run):
    triton_language = pytest.importorskip("triton.language")

    @tilec.kernel
    def kernel(x, dtype: triton_language.constexpr):
        x = triton_language.exp2(x).to(dtype) + triton_language.zeros((1,), triton_language.int8)

    x = np.array([1.75], "f")
    run(kernel, x, triton_language.int32)
    assert x[0] == 3


@pytest.mark.parametrize("source", [np.float32, np.float64])
def test_a_cast_can_round_toward_zero(run, source):
    @tilec.kernel
    def narrow(x, y):
        y = x.to(tl.float16, fp_downcast_rounding="rtz")

    # Each f16, and the greatest number below the next one.
    exact = np.arange(0x7C00, dtype=np.uint16).view(np.float16)[::-7]
    below = np.nextafter(source(np.nextafter(exact[1:], np.float16(np.inf))), source(0))
    x = np.concatenate([exact, below, [1e30, np.inf, np.nan]], dtype=source)
    expected = np.concatenate([exact, exact[1:], [65504, np.inf, np.nan]], dtype=np.float16)
    y = np.zeros(2 * len(x), np.float16)
    run(narrow, np.concatenate([x, -x]), y)
    assert np.array_equal(y, np.concatenate([expected, -expected]), equal_nan=True)


def test_the_fast_functions_ask_for_fastmath(run):
    @tilec.kernel
    def kernel(x):
        x = tl.libdevice.fast_dividef(tl.libdevice.fast_expf(x), 3.0)

    x = np.linspace(-50, 50, 101, dtype=np.float32)
    assert str(kernel.ir(x)).count("{fastmath}") == 2
    expected = np.exp(x.astype(np.float64)) / 3
    run(kernel, x)
    assert np.allclose(x, expected, rtol=2.0**-16, atol=0)


def test_philox_gives_the_published_words(run):
    @tilec.kernel
    def kernel(narrow, wide):
        for k in tl.static_range(4):
            narrow[k] = tl.philox(0, tl.uint32(0), 0, 0, 0)[k]
            wide[k] = tl.philox(0, tl.uint64(0), 0, 0, 0)[k]

    narrow, wide = np.zeros(4, "I"), np.zeros(4, np.uint64)
    run(kernel, narrow, wide)
    assert narrow.tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    assert wide[[0, 3]].tolist() == [0x16554D9ECA36314C, 0x7E68B68AEC7BA23B]


@pytest.mark.parametrize("name", ["randint", "rand", "randn"])
def test_the_first_of_four_random_numbers_is_the_single_one(run, name):
    x = np.array([0, 1, 2**40 + 5, -1])
    one, first, second, short = (
        compute(run, f"tl.{name}{text}", np.zeros(4), x)
        for text in ("(2**35 + 7, x)", "4x(2**35 + 7, x)[0]", "4x(2**35 + 7, x)[1]", "(7, x, 3)")
    )
    assert_array_equal(first, one)
    assert len({*first, *second, *short}) == 12


@pytest.mark.parametrize("along_k", [True, False])
def test_a_scaled_dot(run, rng, along_k):
    @tilec.kernel
    def kernel(a, a_scale, b, b_scale, c):
        c = tl.dot_scaled(a, a_scale, "e4m3", b, b_scale, "e2m1", c, rhs_k_pack=along_k)

    a = rng.integers(-4, 4, (4, 64)).astype(ml_dtypes.float8_e4m3fn)
    b, scales = rng.integers(0, 16, (64, 6), "B"), rng.integers(125, 130, (10, 2), "B")
    packed = b[::2] | b[1::2] << 4 if along_k else b[:, ::2] | b[:, 1::2] << 4
    c, factors = np.ones((4, 6), "f"), 2.0 ** (scales.repeat(32, 1) - 127.0)
    run(kernel, a.view("B"), scales[:4], packed, scales[4:], c)
    b = b.view(ml_dtypes.float4_e2m1fn).astype("f")
    assert_array_equal(c, (a.astype("f") * factors[:4]) @ (b * factors[4:].T) + 1)


def test_functions_of_lanes_can_branch(run):
    def grade(x, limit):
        if x < 0:
            return 0, -1.0
        steps = 1
        for _ in range(3):
            if x > limit:
                x, steps = x / 2, steps + 1
        return steps, x

    def greater(a, b):
        if a > b:
            return a
        return b

    @tilec.kernel
    def kernel(x, steps, rest, most):
        steps, rest = tl.map_elementwise(grade, x, 2)
        most = tl.reduce(x, 1, greater)

    steps, rest, most = np.zeros(X.shape, "i"), np.zeros_like(X), np.zeros(3, "f")
    run(kernel, X, steps, rest, most)
    assert [*zip(steps.flat, rest.flat, strict=True)] == [grade(x, 2) for x in X.flat]
    assert_array_equal(most, X.max(1))


MISTAKES = {
    "tl.map_elementwise(lambda a: tl.store(x, a), x)": "cannot write, assert or print",
    "tl.map_elementwise(lambda a, b: a, x, pack=2)": "2 values for each result, found 1",
    "tl.map_elementwise(abs, x, pack=0)": "from 1 up",
    "tl.philox(0, x, x, x, x)": "32 or 64 bits, found float32",
    "tl.exp(x, x)": "takes 1 positional argument",
    "tl.rand4x(0, x)": "offsets that are integers",
    "tl.dot_scaled(x, None, 'e3m4', x.T, None, 'bf16')": "a format among",
    "tl.dot_scaled(x, None, 'bf16', x.T, None, 'bf16')": "expected bfloat16 or its bits",
    "tl.dot_scaled(tl.bfloat16(x), x[0], 'bf16', x.T, None, 'bf16')": "scales of rank 2",
}


@pytest.mark.parametrize("text", MISTAKES)
def test_mistakes(text):
    with pytest.raises(tilec.Error, match=rf":1:\d+: error: .*{MISTAKES[text]}"):
        compute(lambda kernel, *args: kernel(*args), text, X, X.copy())
