"""The products of single warps and their pipeline, against NumPy.

Each runs lowered to threads in the interpreter, and on a GPU. Matrices hold small integers, so
that every sum is exact.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_tensor_cores import BF16, in_blocks, matrix, product

import matrix_kernels
import tilec
import tilec.language as tl
from matrix_kernels import matmul
from tile_capi import Arguments, Program, why_unavailable

PIPELINED = "mma( ldmatrix async_copy"


@pytest.fixture(params=["interpreter", "cuda"])
def run(request):
    """Calls a kernel, after checking that its lowered IR has each of `ops`. Gives that IR."""
    if reason := why_unavailable(request.param):
        pytest.skip(reason)

    def call(kernel, ops, *args, arch="sm_80"):
        target = f"tile-set-target{{target={arch}}}"
        text = str(kernel.ir(*args, after=f"{target},tile-to-threads"))
        assert [op for op in ops.split() if f"tile_gpu.{op}" not in text] == []
        arrays = [x for x in args if isinstance(x, np.ndarray)]
        source = str(kernel.ir(*args, after=target)) if request.param == "cuda" else text
        Program(source, target=request.param, arch=arch).run(Arguments(*arrays))
        return text

    return call


@pytest.mark.parametrize("orders", ["CCC", "CFC", "FCC", "FFF"])
@pytest.mark.parametrize(
    "block", [(16, 8, 16), (32, 24, 32), (48, 80, 48), (128, 256, 64)], ids=str
)
@pytest.mark.parametrize("dtype", "ef")
def test_blocks_and_orientations(run, rng, orders, block, dtype):
    m, n, k = block[0] + 8, block[1] + 8, 2 * block[2] + 8
    a, b = matrix(rng, (m, k), dtype, orders[0]), matrix(rng, (k, n), dtype, orders[1])
    c = np.ones((m, n), dtype, orders[2])
    ops = PIPELINED if dtype == "e" else "async_copy" if block[0] == 48 else ""
    run(in_blocks(*block), ops, a, b, c)
    assert_array_equal(c, product(a, b))


@pytest.mark.parametrize("orders", ["CC", "CF", "FC"])
@pytest.mark.parametrize("dtype", [BF16, np.int8, np.float32, np.float64])
def test_types(run, rng, dtype, orders):
    a, b = matrix(rng, (80, 656), dtype, orders[0]), matrix(rng, (656, 48), dtype, orders[1])
    c = np.ones((80, 48), "i" if dtype is np.int8 else "f")
    is_fma = np.dtype(dtype).itemsize > 2
    text = run(matmul, "swizzled" if dtype is np.int8 else "async_copy", a, b, c)
    assert ("tile_gpu.mma(" in text) != is_fma
    assert_array_equal(c, product(a, b))


def test_tf32(run, rng):
    @tilec.kernel
    def kernel(a, b, c):
        c = tl.dot(a, b, input_precision="tf32")

    a, b, c = matrix(rng, (80, 200), "f"), matrix(rng, (200, 48), "f"), np.ones((80, 48), "f")
    run(kernel, "mma(", a, b, c)
    assert_array_equal(c, product(a, b))


@pytest.mark.parametrize("dtype", [BF16, np.float32])
@pytest.mark.parametrize("shape", [(67, 35, 511), (1, 300, 130), (130, 1, 77), (200, 136, 9)])
def test_odd_sizes(run, rng, shape, dtype):
    m, n, k = shape
    a, b, c = matrix(rng, (m, k), dtype), matrix(rng, (k, n), dtype), np.ones((m, n), "f")
    run(matmul, "mma(" if dtype is BF16 else "", a, b, c)
    assert_array_equal(c, product(a, b))


@pytest.mark.parametrize("arch", ["sm_86", "sm_89", "sm_90", "sm_90a"])
def test_short_blocks_on_each_target(run, rng, arch):
    a, b, c = matrix(rng, (40, 200), "e"), matrix(rng, (200, 72), "e"), np.ones((40, 72), "f")
    run(in_blocks(32, 64, 32), PIPELINED, a, b, c, arch=arch)
    assert_array_equal(c, product(a, b))


@pytest.mark.parametrize("dtype", "ef")
def test_transposed_operands_with_bias(run, rng, dtype):
    @tilec.kernel
    def kernel(a, b, bias, c):
        c = tl.maximum(tl.dot(a.T, b.T) + bias, 0)

    a, b = matrix(rng, (2, 328, 72), dtype), matrix(rng, (2, 40, 328), dtype)
    bias, c = matrix(rng, 40, "f"), np.ones((2, 72, 40), "f")
    text = run(kernel, "async_copy", a, b, bias, c)
    assert text.count("declare shared") == 2
    assert_array_equal(c, np.maximum(product(a.swapaxes(1, 2), b.swapaxes(1, 2)) + bias, 0))


def test_weights_that_are_widened_first(run, rng):
    @tilec.kernel
    def kernel(a, b, scales, c):
        c = tl.dot(a, b.to(a.dtype) * scales)

    a, b = matrix(rng, (72, 304), "e"), matrix(rng, (304, 96), "b")
    scales, c = matrix(rng, 96, "e"), np.ones((72, 96), "f")
    run(kernel, PIPELINED, a, b, scales, c)
    assert_array_equal(c, product(a, b * scales))


@pytest.mark.parametrize("step", [16, -16])
@pytest.mark.parametrize("trips", [*range(6), 9])
def test_trip_counts(run, rng, trips, step):
    """The count comes from memory, the loop starts late, and it runs twice."""

    @tilec.kernel(grid=1)
    def kernel(a, b, count, c):
        total = tl.zeros((64, 32), tl.float32)
        for _ in range(count[1]):
            for k in range(160, 160 + step * count[0], step):
                total += tl.dot(a[0:64, k : k + 16], b[k : k + 16, 0:32])
        c[0:64, 0:32] = total

    a, b, c = np.full((64, 400), np.nan, "e"), matrix(rng, (400, 32), "e"), np.ones((64, 32), "f")
    used = slice(160, 160 + 16 * trips) if step > 0 else slice(176 - 16 * trips, 176)
    a[:, used] = matrix(rng, (64, 16 * trips), "e")
    run(kernel, PIPELINED, a, b, np.array([trips, 2], "i"), c)
    assert_array_equal(c, 2 * product(a[:, used], b[used]))


@pytest.mark.parametrize("is_transposed", [False, True])
def test_chained_dots(run, rng, is_transposed):
    @tilec.kernel(grid=1)
    def kernel(a, b, c, d):
        first = tl.dot(a[0:64, 0:64], b[0:64, 0:64]).to(tl.float16)
        d[0:64, 0:64] = tl.dot(first.T if is_transposed else first, c[0:64, 0:64])

    a, b, c, d = (matrix(rng, (64, 64), dtype) for dtype in "eeef")
    assert run(kernel, "mma(", a, b, c, d).count("declare shared") == 3 + is_transposed
    assert_array_equal(d, product(product(a, b).T if is_transposed else product(a, b), c))


@pytest.mark.parametrize("dtype", "ef")
def test_beside_a_wgmma(run, rng, dtype):
    @tilec.kernel(grid=1)
    def kernel(a, b, x, y, c, z):
        small, large = tl.zeros((32, 32), tl.float32), tl.zeros((128, 32), tl.float32)
        for k in range(0, a.shape[1], 32):
            small += tl.dot(x[0:32, k : k + 32], y[k : k + 32, 0:32])
            large += tl.dot(a[0:128, k : k + 32], b[k : k + 32, 0:32])
        z[0:32, 0:32] = small
        c[0:128, 0:32] = large

    a, b, c = matrix(rng, (128, 96), "e"), matrix(rng, (96, 32), "e"), np.ones((128, 32), "f")
    x, y, z = matrix(rng, (32, 96), dtype), matrix(rng, (96, 32), dtype), np.ones((32, 32), "f")
    run(kernel, "wgmma mma(" if dtype == "e" else "wgmma", a, b, x, y, c, z, arch="sm_90a")
    assert_array_equal(c, product(a, b))
    assert_array_equal(z, product(x, y))


def test_an_operand_that_is_also_the_result(run, rng):
    @tilec.kernel(grid=1)
    def kernel(a, b):
        for _ in range(2):
            a[0:64, 0:32] = tl.dot(a[0:64, 0:32], b[0:32, 0:32])

    a, b = matrix(rng, (64, 32), "e"), matrix(rng, (32, 32), "e")
    expected = product(product(a, b), b).astype("e")
    assert "async_copy" not in run(kernel, "mma(", a, b)
    assert_array_equal(a, expected)


@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize("shape", [(1, 1, 300, 64), (2, 1, 70, 48), (1, 1, 130, 128)], ids=str)
def test_attention(run, rng, shape, is_causal):
    q, k, v, out = (rng.standard_normal(shape).astype("e") for _ in range(4))
    text = run(matrix_kernels.attention, PIPELINED, q, k, v, out, is_causal)
    assert text.count("declare shared") == 3
    weights = np.exp(product(q, k.swapaxes(2, 3)) / np.sqrt(shape[3]))
    weights = np.tril(weights) if is_causal else weights
    assert_allclose(out, product(weights / weights.sum(3, keepdims=True), v), atol=2e-3)
