"""The special, integer and directed functions of tl.libdevice."""

import math
import statistics
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_array_max_ulp

import tilec
import tilec.language as tl

inf, nan = math.inf, math.nan


def compute(run, text, *inputs, dtype=None):
    names = ", ".join("xyz"[: len(inputs)])
    scope = {**vars(tl.libdevice), "python": math}
    kernel = tilec.kernel(tilec.from_source(f"def f({names}, out): out = {text}", scope))
    out = np.zeros_like(inputs[0], dtype)
    run(kernel, *inputs, out)
    return out


def assert_same(found, expected):
    """Also in the signs of zeros."""
    expected = np.asarray(expected, found.dtype)
    assert_array_equal(found, expected)
    assert_array_equal(np.signbit(found[found == 0]), np.signbit(expected[found == 0]))


def series(n, x, sign):
    """J or I, in exact arithmetic."""
    term, total = (Fraction(x) / 2) ** n / math.factorial(n), 0
    for k in range(1, 90):
        total, term = total + term, sign * term * Fraction(x) ** 2 / (4 * k * (k + n))
    return float(total)


QUANTILE = statistics.NormalDist().inv_cdf
# The reference, its range, and the ulp allowed in f64, which include the reference's own error.
SMOOTH = {
    "erfc(x)": (math.erfc, -6, 26, 8),
    "python.gamma(x)": (math.gamma, -30, 34, 16),
    "lgamma(x + 3)": (lambda x: math.log(math.gamma(x + 3)), 0, 160, 16),
    "normcdfinv(x)": (QUANTILE, 0, 1, 12),
    "erfcinv(x)": (lambda x: -QUANTILE(x / 2) / math.sqrt(2), 0, 2, 12),
    "cyl_bessel_i0(x)": (lambda x: series(0, x, 1), -30, 30, 6),
    "cyl_bessel_i1(x)": (lambda x: series(1, x, 1), -30, 30, 6),
    "jn(31, x)": (lambda x: series(31, x, -1), -30, 30, 32),
    "rcbrt(x)": (lambda x: 1 / np.cbrt(np.longdouble(x)), -9, 9, 4),
    "rnorm3d(x, 2, -x)": (lambda x: 1 / math.hypot(x, 2, x), -9, 9, 4),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("text", SMOOTH)
def test_accuracy(run, rng, text, dtype):
    reference, low, high, ulp = SMOOTH[text]
    x = (rng.uniform(low, high, 60) * 2**16 // 1 / 2**16).astype(dtype)
    expected = np.array([reference(one) for one in x.tolist()], dtype)
    assert_array_max_ulp(compute(run, text, x), expected, ulp if dtype is np.float64 else 1)


@pytest.mark.parametrize("n", [0, 1, 2, 7])
def test_j_and_y_have_the_right_wronskian(run, n):
    x = np.arange(1, 120) / 4
    j, y = ([compute(run, f"{f}({k}, x)", x) for k in (n, n + 1)] for f in ("jn", "yn"))
    assert_allclose(j[0], [series(n, one, -1) for one in x.tolist()], rtol=0, atol=1e-15)
    assert_allclose(j[1] * y[0] - j[0] * y[1], 2 / (np.pi * x), rtol=1e-14)


# From mpmath, with 50 digits.
STORED = {
    "erfcx(x)": {
        -26: 7.657724931490568e293,
        -0.5: 1.952360489182557,
        3: 0.17900115118138996,
        1000000000.0: 5.641895835477563e-10,
    },
    "normcdf(x)": {-37: 5.725571222524577e-300, -1: 0.15865525393145705, 2: 0.9772498680518208},
    "erfinv(x)": {
        1e-300: 8.86226925452758e-301,
        0.3: 0.2724627147267543,
        -0.999999: -3.458910737275499,
    },
    "erfcinv(x)": {5e-324: 27.21329321081295, 1e-100: 15.065574702592645},
    "tgamma(x)": {
        171.5: 9.4833675668248e307,
        -170.5: -3.3127395215386074e-308,
        -1e-300: -9.999999999999999e299,
    },
    "lgamma(x)": {
        1e-320: 736.8272408909739,
        1.0000001: -5.772155829918507e-08,
        1.9999999: -4.2278430309861296e-08,
        -0.5: 1.2655121234846454,
        -20.25: -41.60096191534053,
        1e300: 6.897755278982137e302,
    },
    "j0(x)": {-1: 0.7651976865579666, 1e22: -1.8561051065108217e-12},
    "j1(x)": {-1e-200: -5e-201, 1000: 0.004728311907089524},
    "y0(x)": {
        1e-300: -439.8351636227653,
        2: 0.5103756726497451,
        5: -0.30851762524903376,
        1000000.0: -0.0007259685223351791,
    },
    "y1(x)": {1e-300: -6.366197723675813e299, 3: 0.3246744247918, 50: -0.05679566856201477},
    "yn(-5, x)": {0.1: 24461484.50230391, 20: 0.10003576788953243},
    "jn(100, x)": {
        0.07: 2.7339811309231743e-304,
        100: 0.09636667329586156,
        130: 0.08084377958789142,
    },
    "cyl_bessel_i0(x)": {713: 6.705128263670996e307},
    "sinpi(x)": {1000001.001: -0.003141587635096471, -0.3: -0.8090169943749475},
    "cospi(x)": {0.4999999: 3.14159265368008e-07, 7.1: -0.9510565162951539},
}


@pytest.mark.parametrize("text", STORED)
def test_stored_values(run, text):
    x, expected = np.array(list(STORED[text].items())).T.copy()
    assert_allclose(compute(run, text, x), expected, rtol=2e-14)


EDGES = np.array([0.0, -0.0, inf, -inf, nan])
# The results at the edges, and at other points.
SPECIAL = {
    "erfc(x)": ([1, 1, 0, 2, nan], {1e30: 0}),
    "erfcx(x)": ([1, 1, 0, inf, nan], {-30: inf}),
    "normcdf(x)": ([0.5, 0.5, 1, 0, nan], {-50: 0}),
    "erfinv(x)": ([0, -0.0, nan, nan, nan], {1: inf, -1: -inf, 1.5: nan}),
    "erfcinv(x)": ([inf, inf, nan, nan, nan], {1: 0, 2: -inf, -0.5: nan, 2.5: nan}),
    "normcdfinv(x)": ([-inf, -inf, nan, nan, nan], {0.5: 0, 1: inf, 1.5: nan}),
    "tgamma(x)": ([inf, -inf, inf, nan, nan], {1: 1, 6: 120, -3: nan, 172: inf, -300.5: -0.0}),
    "lgamma(x)": ([inf, inf, inf, inf, nan], {1: 0, 2: 0, -1: inf, -1e30: inf}),
    "j0(x)": ([1, 1, 0, 0, nan], {}),
    "j1(x)": ([0, -0.0, 0, -0.0, nan], {}),
    "jn(3, x)": ([0, -0.0, 0, -0.0, nan], {}),
    "y0(x)": ([-inf, -inf, 0, nan, nan], {-1: nan, -9: nan}),
    "y1(x)": ([-inf, -inf, 0, nan, nan], {-1: nan}),
    "yn(30, x)": ([-inf, -inf, 0, nan, nan], {1e-20: -inf, -1: nan}),
    "cyl_bessel_i0(x)": ([1, 1, inf, inf, nan], {-720: inf}),
    "cyl_bessel_i1(x)": ([0, -0.0, inf, -inf, nan], {-720: -inf}),
    "sinpi(x)": ([0, -0.0, nan, nan, nan], {3: 0, -3: -0.0, 1.5: -1, 1e30: 0}),
    "cospi(x)": ([1, 1, nan, nan, nan], {3: -1, 1.5: 0, -0.5: 0, 1e30: 1}),
    "logb(x)": ([-inf, -inf, inf, inf, nan], {-9: 3, 2.0**-140: -140}),
    "ilogb(x)": ([-(2**31), -(2**31), 2**31 - 1, 2**31 - 1, -(2**31)], {0.75: -1}),
    "fdim(x, 1)": ([0, 0, inf, 0, nan], {3: 2}),
    "hypot(x, python.nan)": ([nan, nan, inf, inf, nan], {}),
    "norm4d(x, x, x, x)": ([0, 0, inf, inf, nan], {2.0**126: 2.0**127}),
    "remainder(x, -2)": ([0, -0.0, nan, nan, nan], {1: 1, 3: -1, -5: -1, 3.5: -0.5, -4: -0.0}),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("text", SPECIAL)
def test_special_values(run, text, dtype):
    edges, others = SPECIAL[text]
    found = compute(run, text, np.array([*EDGES, *others], dtype))
    assert_same(found, [*edges, *others.values()])


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn])
def test_narrow_floats_keep_their_type(run, dtype):
    x = np.array([0.5, 1.5, 3, -2.5], dtype)
    expected = np.array([math.gamma(one) for one in x.tolist()]).astype(dtype).astype("f")
    assert_array_equal(compute(run, "tgamma(x)", x, dtype="f"), expected)


def test_orders_can_differ_by_lane(run):
    @tilec.jit
    def kernel(n: tilec.Tensor(1).tile((4,)), x: tilec.Tensor(1).tile((4,))):
        x = tl.libdevice.jn(n, x)

    n, x = np.array([0, 1, -3, 9, 150, 2], "i"), np.array([2, 0.5, 7, -3, 20, 11.0])
    expected = [
        series(abs(k), one, -1) * (-1) ** min(k, 0) for k, one in zip(n.tolist(), x, strict=True)
    ]
    run(kernel, n, x)
    assert_allclose(x, expected, rtol=1e-13)


def signed(bits):
    return (bits + 2**31) % 2**32 - 2**31


def low24(x):
    return signed(x << 8) >> 8


INTEGERS = {
    "popc(x)": lambda x, y: (x % 2**32).bit_count(),
    "clz(x)": lambda x, y: 32 - (x % 2**32).bit_length(),
    "clz(x.to('int64'))": lambda x, y: 64 - (x % 2**64).bit_length(),
    "ffs(x)": lambda x, y: (x & -x).bit_length(),
    "brev(x)": lambda x, y: int(f"{x % 2**32:032b}"[::-1], 2),
    "brev(x.to('uint8'))": lambda x, y: int(f"{x % 256:08b}"[::-1], 2),
    "mulhi(x, y)": lambda x, y: x * y >> 32,
    "mul24(x, y)": lambda x, y: low24(x) * low24(y),
    "hadd(x, y)": lambda x, y: x + y >> 1,
    "rhadd(x, y)": lambda x, y: x + y + 1 >> 1,
    "sad(x, y, 5)": lambda x, y: abs(x - y) + 5,
    "byte_perm(x, y, 0x4703)": lambda x, y: (
        x >> 24 & 255 | (x & 255) << 8 | (y >> 24 & 255) << 16 | (y & 255) << 24
    ),
    "double2hiint(hiloint2double(x >> 8, y)) ^ double2loint(hiloint2double(0, y))": lambda x, y: (
        x >> 8 ^ y
    ),
    "float_as_uint(uint_as_float(x & 0xFFFFFF))": lambda x, y: x & 0xFFFFFF,
}


@pytest.mark.parametrize("text", INTEGERS)
def test_integers(run, rng, text):
    x = np.array([0, 1, -1, -(2**31), 2**31 - 1, 4096, *rng.integers(-(2**31), 2**31, 20)], "i")
    y = rng.permutation(x)
    expected = [signed(INTEGERS[text](*pair)) for pair in zip(x.tolist(), y.tolist(), strict=True)]
    assert compute(run, text, x, y).tolist() == expected


def round_exactly(exact, dtype, mode):
    """`exact` is a Fraction."""
    limit = Fraction(float(np.finfo(dtype).max))
    nearest = dtype(float(max(min(exact, limit), -limit)))
    is_up = mode == "ru" or (mode == "rz" and exact < 0)
    is_wrong = (Fraction(float(nearest)) - exact) * (-1 if is_up else 1) > 0
    with np.errstate(all="ignore"):
        return np.nextafter(nearest, dtype(inf if is_up else -inf)) if is_wrong else nearest


EXACT = {
    "add_{}(x, y)": lambda x, y, z: x + y,
    "sub_{}(x, y)": lambda x, y, z: x - y,
    "mul_{}(x, y)": lambda x, y, z: x * y,
    "div_{}(x, y)": lambda x, y, z: x / y,
    "rcp_{}(x)": lambda x, y, z: 1 / x,
    "fma_{}(x, y, z)": lambda x, y, z: x * y + z,
    "sqrt_{}(abs(x))": lambda x, y, z: Fraction(math.isqrt(int(abs(x) * 4**1200)), 2**1200),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("text", EXACT)
def test_directed_arithmetic(run, rng, text, dtype):
    info = np.finfo(dtype)
    edges = np.array([info.max, info.tiny, info.smallest_subnormal, 1, 3, 4, 1 + info.eps], dtype)
    wild = np.ldexp(rng.uniform(1, 2, 300), rng.integers(info.minexp - 20, info.maxexp - 1, 300))
    pools = [edges, wild.astype(dtype), rng.uniform(0.1, 2, 50).astype(dtype)]
    x, y, z = np.hstack([rng.choice([*pool, *-pool], (3, 100)) for pool in pools])
    z[-30:] = -x[-30:] * y[-30:]
    exact = [EXACT[text](*map(Fraction, row)) for row in np.array([x, y, z]).T.tolist()]
    for mode in "rz", "rd", "ru":
        expected = [round_exactly(one, dtype, mode) for one in exact]
        assert_array_equal(compute(run, text.format(mode), x, y, z), expected)


def test_directed_special_values(run):
    x = np.array([1, 0, inf, nan, -inf])
    assert_same(compute(run, "sub_rd(x, 1)", x), [-0.0, -1, inf, nan, -inf])
    assert_same(compute(run, "rcp_rz(x)", x), [1, inf, 0, nan, -0.0])
    assert_same(compute(run, "mul_ru(x, -1)", x), -x)
    assert_same(compute(run, "sqrt_rd(x)", x), [1, 0, inf, nan, nan])
    assert_same(compute(run, "nextafter(x, -2)", x), np.nextafter(x, -2))


@pytest.mark.parametrize("mode", ["rz", "rd", "ru"])
def test_directed_conversions(run, mode):
    for name, x, dtype in [
        ("double2float", np.array([0.1, -0.1, 1e300, -1e-300, 2]), np.float32),
        ("int2float", np.array([2**31 - 1, -(2**24) - 1, 0, 7], "i"), np.float32),
        ("ull2double", np.array([2**64 - 1, 2**53 + 1, 0], np.uint64), np.float64),
    ]:
        expected = [round_exactly(Fraction(one), dtype, mode) for one in x.tolist()]
        assert_array_equal(compute(run, f"{name}_{mode}(x)", x, dtype=dtype), expected)
    x, whole = np.array([2.5, -2.5, 3], "f"), {"rz": np.trunc, "rd": np.floor, "ru": np.ceil}[mode]
    assert_array_equal(compute(run, f"float2ll_{mode}(x)", x, dtype=int), whole(x))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("jn(x, x)", "an order that is an integer"),
        ("popc(x)", "an integer of 8 to 64 bits, found float32"),
        ("nextafter(x.to('fp8e5'), 0)", "found float8_e5m2"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(tilec.Error, match=rf":1:\d+: error: .*{message}"):
        compute(lambda kernel, *args: kernel(*args), text, np.ones(1, "f"))


def test_all_kinds_compile_for_a_gpu():
    @tilec.kernel
    def kernel(x):
        x = tl.libdevice.div_rd(tl.erfinv(x) + tl.tgamma(x), tl.jn(2, x) + tl.cyl_bessel_i1(x))

    assert "fma.rn.f64" in kernel.ptx(np.ones(32, "f"))
