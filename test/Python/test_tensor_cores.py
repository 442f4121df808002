"""Products on tensor cores, against NumPy: lowered to threads in the interpreter, and on a GPU.

Matrices hold small integers, so that every sum is exact.
"""

import re

import ml_dtypes
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from test_arranged import for_product

import matrix_kernels
import tilec
import tilec.language as tl
from matrix_kernels import matmul, multiply
from tilec import ir

BF16, E4M3, E5M2 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2


@pytest.fixture(params=["threads", "cuda"])
def run(request, on_gpu):
    """Calls a kernel, after checking that its lowered IR has each of `ops`."""

    def call(kernel, ops, *args, **keywords):
        module = kernel.ir(*args, after="tile-to-threads", **keywords)
        assert [op for op in ops.split() if f"tile_gpu.{op}" not in str(module)] == []
        if request.param == "cuda":
            return on_gpu()(kernel, *args, **keywords)
        arrays = [x for x in args if isinstance(x, np.ndarray)]
        return ir.Program(str(module), interpret=True)(*arrays)

    return call


def matrix(rng, shape, dtype, order="C"):
    return np.array(rng.integers(-3, 4, shape), dtype, order=order)


def product(a, b):
    return a.astype("d") @ b.astype("d")


def in_blocks(*sizes, apply=multiply):
    tensors = [tilec.Tensor(2) for _ in range(3)]
    return tilec.make(lambda a, b, c: for_product(a, b, c, *sizes), apply, tensors)


PIPELINED = "wgmma copy_in copy_out role"


@pytest.mark.parametrize("orders", ["CCC", "CFC", "FCC", "FFF"])
@pytest.mark.parametrize(
    "block", [(64, 16, 16), (64, 96, 32), (128, 256, 64), (128, 48, 80), (256, 64, 128)], ids=str
)
def test_blocks_and_orientations(run, rng, orders, block):
    m, n, k = block[0] + 8, block[1] + 8, 2 * block[2] + 8
    a, b = matrix(rng, (m, k), "e", orders[0]), matrix(rng, (k, n), "e", orders[1])
    c = np.ones((m, n), "e", orders[2])
    run(in_blocks(*block), PIPELINED, a, b, c)
    assert_array_equal(c, product(a, b))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [BF16, E4M3, E5M2, np.int8])
def test_types(run, rng, dtype, order):
    a, b = matrix(rng, (80, 400), dtype), matrix(rng, (400, 48), dtype, order)
    c = np.ones((80, 48), "i" if dtype is np.int8 else "f")
    run(matmul, PIPELINED, a, b, c)
    assert_array_equal(c, product(a, b))


def test_tf32(run, rng):
    @tilec.kernel
    def kernel(a, b, c):
        c = tl.dot(a, b, input_precision="tf32")

    a, b, c = matrix(rng, (80, 400), "f"), matrix(rng, (400, 48), "f"), np.ones((80, 48), "f")
    run(kernel, "wgmma", a, b, c)
    assert_array_equal(c, product(a, b))


@pytest.mark.parametrize("shape", [(67, 35, 511), (1, 300, 130), (130, 1, 77), (200, 136, 9)])
def test_odd_sizes(run, rng, shape):
    m, n, k = shape
    a, b, c = matrix(rng, (m, k), BF16), matrix(rng, (k, n), BF16), np.ones((m, n), "f")
    run(matmul, "wgmma", a, b, c)
    assert_array_equal(c, product(a, b))


@pytest.mark.parametrize(
    ("dtype", "orders"), [(BF16, "CC"), (BF16, "FF"), (E4M3, "CC"), (np.int8, "FC")]
)
def test_operands_are_repacked(run, rng, dtype, orders):
    a, b = matrix(rng, (257, 1021), dtype, orders[0]), matrix(rng, (1021, 259), dtype, orders[1])
    c = np.ones((257, 259), "i" if dtype is np.int8 else "e")
    assert str(matmul.ir(a, b, c, after="tile-tiling")).count("pitch") == 2
    run(matmul, "wgmma copy_in role", a, b, c)
    assert_array_equal(c, product(a, b))


@pytest.mark.parametrize(("dtype", "orders"), [("e", "CC"), ("e", "FF"), ("f", "CF")])
def test_arguments_of_blocks_are_repacked(run, rng, dtype, orders):
    a, b = matrix(rng, (257, 449), dtype, orders[0]), matrix(rng, (449, 259), dtype, orders[1])
    c = np.ones((257, 259), "f")
    kernel = in_blocks(64, 64, 32)
    assert str(kernel.ir(a, b, c, after="tile-repack")).count("pitch") == 2
    run(kernel, "wgmma copy_in role" if dtype == "e" else "async_copy", a, b, c)
    assert_array_equal(c, product(a, b))


@pytest.mark.parametrize("depth", [9, 16, 17, 100])
@pytest.mark.parametrize(("pitch", "ops"), [(101, ""), (102, "async_copy")])
def test_an_operand_without_the_copy_engine_comes_ahead(run, rng, depth, pitch, ops):
    """All past the depth is NaN."""
    a = np.full((70, pitch), np.nan, "e")
    a[:, :depth] = matrix(rng, (70, depth), "e")
    a, b, c = a[:, :depth], matrix(rng, (depth, 32), "e"), np.ones((70, 32), "f")
    run(in_blocks(64, 32, 16), f"wgmma {ops if depth == 100 else ''}", a, b, c)
    assert_array_equal(c, product(a, b))


@pytest.mark.parametrize("is_channels_last", [False, True])
@pytest.mark.parametrize(
    ("image", "filters"),
    [
        ((2, 64, 10, 10), (32, 64, 3, 3)),
        ((3, 24, 9, 13), (40, 24, 2, 3)),
        ((1, 72, 20, 31), (8, 72, 5, 1)),
        ((4, 128, 7, 7), (48, 128, 1, 1)),
    ],
    ids=str,
)
def test_convolutions(run, rng, image, filters, is_channels_last):
    def make(shape, dtype):
        x = matrix(rng, shape, dtype)
        return x.transpose(0, 2, 3, 1).copy().transpose(0, 3, 1, 2) if is_channels_last else x

    x, w = make(image, "e"), make(filters, "e")
    expected = np.einsum(
        "ncpqrs,kcrs->nkpq", sliding_window_view(x.astype("d"), filters[2:], (2, 3)), w
    )
    y = make(expected.shape, "f")
    assert "wraps" in str(matrix_kernels.conv2d.ir(x, w, y, after="tile-to-threads"))
    run(matrix_kernels.conv2d, "wgmma copy_in role", x, w, y)
    assert_array_equal(y, expected)


@pytest.mark.parametrize(
    ("stride", "starts_from_bias"), [(1, False), (1, True), (2, False), (3, True)]
)
def test_a_padded_convolution_with_a_bias(run, rng, stride, starts_from_bias):
    @tilec.kernel
    def kernel(x, w, bias, y):
        windows = (
            tl.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0))).unfold(1, 3, stride).unfold(2, 3, stride)
        )
        rows = tl.reshape(windows, y.shape[0] * y.shape[1] * y.shape[2], -1)
        filters = tl.reshape(w, w.shape[0], -1).T
        if starts_from_bias:
            sums = tl.dot(rows, filters, tl.zeros((rows.shape[0], w.shape[0]), tl.float32) + bias)
        else:
            sums = tl.dot(rows, filters) + bias
        y = tl.reshape(sums, y.shape)

    x, w, bias = (
        matrix(rng, (4, 11, 15, 32), "e"),
        matrix(rng, (24, 32, 3, 3), "e"),
        matrix(rng, 24, "f"),
    )
    windows = sliding_window_view(np.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0))), (3, 3), (1, 2))
    expected = np.einsum("npqcrs,kcrs->npqk", windows[:, ::stride, ::stride].astype("d"), w) + bias
    y = np.ones(expected.shape, "f")
    assert "wraps" in str(kernel.ir(x, w, bias, y, after="tile-to-threads"))
    run(kernel, "wgmma copy_in", x, w, bias, y)
    assert_array_equal(y, expected)


def test_overlapping_windows_are_not_repacked():
    @tilec.kernel
    def kernel(x, w, y):
        y = tl.dot(x.unfold(0, 512, 1), w)

    arrays = np.ones(4607, "e"), np.ones((512, 256), "e"), np.ones((4096, 256), "f")
    assert "declare" not in str(kernel.ir(*arrays, after="tile-tiling"))


@pytest.mark.parametrize("depth", [4104, 4099])
def test_a_long_depth_is_split(run, rng, depth):
    @tilec.kernel
    def kernel(a, b, c):
        c = tl.maximum(tl.dot(a, b, +c), -99)

    a, b, c = (
        matrix(rng, (24, depth), "e"),
        matrix(rng, (depth, 40), "e"),
        matrix(rng, (24, 40), "f"),
    )
    expected = np.maximum(product(a, b) + c, -99)
    assert "steps" in str(kernel.ir(a, b, c, after="tile-tiling"))
    run(kernel, "wgmma", a, b, c)
    assert_array_equal(c, expected)


@pytest.mark.parametrize(
    ("target", "after", "pipeline"),
    [
        ("", "tile-persist", "tile-to-threads"),
        ("tile-set-target{target=sm_80},", "tile-pipeline", "tile-to-threads"),
        ("tile-set-target{target=cpu128},", "tile-masking", "tile-to-vectors{arch=cpu128}"),
    ],
)
def test_ir_after_a_pass_is_on_the_way_of_its_pipeline(target, after, pipeline):
    arrays = np.ones((1096, 24), "e"), np.ones((24, 136), "e"), np.ones((1096, 136), "f")
    kernel, real = in_blocks(64, 16, 16), tilec._core.list_passes(pipeline)
    source = kernel.ir(*arrays, after=target + "tile-structure")
    expected = source.run(",".join(real[: real.index(after) + 1]))
    assert str(kernel.ir(*arrays, after=target + after)) == str(expected)


def test_blocks_take_programs_in_turn(run, rng):
    """There are more programs than cores, and the last band of rows is short."""
    a, b = matrix(rng, (64 * 17 + 8, 24), BF16), matrix(rng, (24, 16 * 8 + 8), BF16)
    c = np.ones((a.shape[0], b.shape[1]), "f")
    kernel = in_blocks(64, 16, 16)
    assert "132)]" in str(kernel.ir(a, b, c, after="tile-to-threads"))
    run(kernel, PIPELINED, a, b, c)
    assert_array_equal(c, product(a, b))


@pytest.mark.parametrize(
    ("block", "counts", "shared"),
    [
        ((64, 32, 16), (1, 134), "a"),
        ((64, 32, 16), (3, 46), "a"),
        ((64, 128, 16), (18, 8), "b"),
        ((64, 32, 16), (46, 3), "b"),
        ((64, 32, 16), (3, 3), ""),
    ],
    ids=str,
)
def test_pairs_share_their_copies(run, rng, block, counts, shared):
    m, n = (size * count - 8 for size, count in zip(block, counts, strict=False))
    a, b, c = matrix(rng, (m, 40), "e"), matrix(rng, (40, n), "e"), np.ones((m, n), "e")
    kernel = in_blocks(*block)
    text = str(kernel.ir(a, b, c, after="tile-to-threads"))
    assert re.findall(r"copy_in %(\w+).* multicast", text) == list(shared)
    run(kernel, PIPELINED, a, b, c)
    assert_array_equal(c, product(a, b))


@pytest.mark.parametrize(
    ("dtype", "order", "cut"), [("e", "C", 1), ("e", "F", 3), ("e", "C", 4), ("f", "C", 1)]
)
def test_idle_warps_write_odd_rows(run, rng, dtype, order, cut):
    a, b = matrix(rng, (64 * 45 - cut, 16), "e"), matrix(rng, (16, 64 * 3), "e", "F")[:, cut:]
    c = np.ones((a.shape[0], b.shape[1]), dtype, order)
    kernel = in_blocks(64, 64, 16)
    assert "tile_gpu.relayed" in str(kernel.ir(a, b, c, after="tile-assign-layouts"))
    run(kernel, "wgmma copy_in role", a, b, c)
    assert_array_equal(c, product(a, b))


def test_a_batch_with_bias_and_activation(run, rng):
    @tilec.kernel
    def kernel(a, b, bias, c):
        c = tl.maximum(tl.dot(a, b.T) + bias, 0)

    a, b = matrix(rng, (3, 72, 200), "e"), matrix(rng, (3, 40, 200), "e")
    bias, c = matrix(rng, 40, "f"), np.ones((3, 72, 40), "e")
    run(kernel, PIPELINED, a, b, bias, c)
    assert_array_equal(c, np.maximum(product(a, b.transpose(0, 2, 1)) + bias, 0))


def test_weights_that_are_widened_first(run, rng):
    @tilec.kernel
    def kernel(a, b, scales, c):
        c = tl.dot(a, b.to(a.dtype) * scales)

    a, b = matrix(rng, (72, 304), "e"), matrix(rng, (304, 96), "b")
    scales, c = matrix(rng, 96, "e"), np.ones((72, 96), "f")
    run(kernel, PIPELINED, a, b, scales, c)
    assert_array_equal(c, product(a, b * scales))


def test_weights_of_4_bits(run, rng):
    a, weights = matrix(rng, (24, 208), "e"), rng.integers(-8, 8, (208, 80))
    packed = (weights[::2] + 8 | weights[1::2] + 8 << 4).astype("B")
    scales, c = matrix(rng, 80, "e"), np.ones((24, 80), "f")
    run(matrix_kernels.matmul_4bit, "wgmma copy_in", a, packed, scales, c)
    assert_array_equal(c, product(a, weights * scales))


@pytest.mark.parametrize("trips", [*range(6), 9, 19])
def test_trip_counts(run, rng, trips):
    """The count comes from memory, the loop starts late, and all beyond it is NaN."""

    @tilec.kernel(grid=1)
    def kernel(a, b, count, c):
        total = tl.zeros((64, 32), tl.float32)
        for k in range(48, 48 + 16 * count[0], 16):
            total += tl.dot(a[0:64, k : k + 16], b[k : k + 16, 0:32])
        c[0:64, 0:32] = total

    a, b, c = np.full((64, 400), np.nan, "e"), matrix(rng, (400, 32), "e"), np.ones((64, 32), "f")
    used = slice(48, 48 + 16 * trips)
    a[:, used] = matrix(rng, (64, 16 * trips), "e")
    run(kernel, "wgmma copy_in role", a, b, np.array([trips], "i"), c)
    assert_array_equal(c, product(a[:, used], b[used]))


@pytest.mark.parametrize("is_transposed", [False, True])
def test_chained_dots(run, rng, is_transposed):
    @tilec.kernel
    def kernel(a, b, c, d):
        first = tl.dot(a, b).to(tl.float16)
        d = tl.dot(first.T if is_transposed else first, c)

    a, b, c, d = (matrix(rng, (64, 64), dtype) for dtype in "eeef")
    run(kernel, "wgmma", a, b, c, d)
    assert_array_equal(d, product(product(a, b).T if is_transposed else product(a, b), c))


def test_an_operand_that_is_also_the_result(run, rng):
    @tilec.kernel(grid=1)
    def kernel(a, b):
        for _ in range(2):
            a[0:64, 0:32] = tl.dot(a[0:64, 0:32], b[0:32, 0:32])

    a, b = matrix(rng, (64, 32), "e"), matrix(rng, (32, 32), "e")
    expected = product(product(a, b), b).astype("e")
    run(kernel, "wgmma copy_in", a, b)
    assert_array_equal(a, expected)


@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize("shape", [(1, 2, 300, 64), (2, 1, 70, 48), (1, 1, 130, 128)], ids=str)
def test_attention(run, rng, shape, is_causal):
    q, k, v, out = (rng.standard_normal(shape).astype("e") for _ in range(4))
    run(matrix_kernels.attention, PIPELINED, q, k, v, out, is_causal)
    weights = np.exp(product(q, k.swapaxes(2, 3)) / np.sqrt(shape[3]))
    weights = np.tril(weights) if is_causal else weights
    assert_allclose(out, product(weights / weights.sum(3, keepdims=True), v), atol=2e-3)


def test_column_sums_of_a_product_of_bytes(run, rng):
    """All 256 rows stay together, which leaves no room for the preferred depth."""

    @tilec.kernel
    def kernel(a, b, sums):
        sums = tl.sum(tl.dot(a, b), 0)

    a, b, sums = matrix(rng, (208, 240), "b"), matrix(rng, (240, 64), "b"), np.ones(64, "i")
    run(kernel, "wgmma", a, b, sums)
    assert_array_equal(sums, product(a, b).sum(0))
