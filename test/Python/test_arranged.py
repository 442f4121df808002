"""Kernels that are an arrangement and an application."""

import functools

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tilec
import tilec.language as tl
from tilec import Symbol, Tensor, block_size, make


def in_blocks(*tensors, size=None):
    size = size or block_size()
    return tuple(x.flatten().tile((size,)) if x.ndim else x for x in tensors)


def in_rows(*tensors, width=-1):
    return tuple(x.tile((1, width)) for x in tensors)


def for_product(a, b, c, m=4, n=8, k=4):
    blocks = c.tile((m, n))
    rows = a.tile((m, k)).tile((1, -1)).expand((-1, blocks.shape[1]))
    columns = b.tile((k, n)).tile((-1, 1)).expand((blocks.shape[0], -1))
    rows.dtype, columns.dtype = rows.dtype.squeeze(0), columns.dtype.squeeze(1)
    return rows, columns, blocks


def product(a, b, c):
    total = tl.zeros(c.shape, tl.float32)
    for step in range(a.shape[0]):
        total += a[step] @ b[step]
    c = total


def copy(x, y):
    y = x


def tensors(*ranks):
    return [Tensor(rank) for rank in ranks]


@pytest.mark.parametrize("dtype", [np.float32, np.int64, ml_dtypes.bfloat16])
def test_annotations_arrange(run, dtype):
    size = Symbol("BLOCK", meta=True)

    @tilec.jit
    def add(x: Tensor(1).tile((size,)), y: Tensor(1).tile((size,))):
        y += x

    x, y = np.arange(101).astype(dtype), np.ones(101, dtype)
    run(add, x, y)
    assert_array_equal(y, x + dtype(1))


def test_a_helper_called_as_a_statement_writes_through(run, rng):
    def arrange(bias, a, b, scale, c):
        return for_product(a, b, bias)[2], *for_product(a, b, c)[:2], scale, for_product(a, b, c)[2]

    def apply(bias, a, b, scale, c):
        partial = tl.zeros(c.shape, tl.float32)
        product(a, b, partial)
        copy(bias + scale * partial, c)

    a, b, bias = (rng.standard_normal(shape, "f") for shape in [(7, 9), (9, 11), (7, 11)])
    c = np.full((7, 11), np.nan, "f")
    run(make(arrange, apply, tensors(2, 2, 2, 0, 2)), bias, a, b, 0.5, c)
    assert_allclose(c, bias + 0.5 * a @ b, atol=1e-5)


def test_convolution_is_a_product_of_other_views(run, rng):
    def arrange(x, w, y):
        edge = Symbol("edge", constexpr=True)
        padded = x.pad([(0, 0), (edge, edge), (edge, edge)])
        windows = padded.tile(w.shape[1:], strides=(-1, 1, 1)).ravel()[0]
        patches = windows.flatten(0, 2).flatten(1)
        return for_product(patches, w.flatten(1).permute((1, 0)), y.flatten(1).permute((1, 0)))

    x, w = rng.standard_normal((2, 5, 4), "f"), rng.standard_normal((3, 2, 3, 2), "f")
    y = np.full((3, 5, 5), np.nan, "f")
    run(make(arrange, product, tensors(3, 4, 3)), x, w, y, edge=1)
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(x, [(0, 0), (1, 1), (1, 1)]), (3, 2), (1, 2)
    )
    assert_allclose(y, np.einsum("cpqrs,kcrs->kpq", windows, w), atol=1e-5)


@pytest.mark.parametrize("is_causal", [False, True])
def test_attention(run, rng, is_causal):
    def arrange(q, k, v, is_causal, o):
        queries = q.tile((4, -1))

        def for_all_queries(x):
            blocks = x.tile((8, -1)).tile((-1, -1)).expand(queries.shape)
            blocks.dtype = blocks.dtype.squeeze(1)
            return blocks

        return queries, for_all_queries(k), for_all_queries(v), is_causal, o.tile((4, -1))

    def apply(q, k, v, is_causal, o):
        top, total, result = float("-inf"), 0.0, 0.0
        for j in range(k.shape[0]):
            keys = k[j].offsets(0)
            is_seen = keys < k.source.shape[0]
            if is_causal:
                is_seen = is_seen and keys <= q.offsets(0)[:, None]
            scores = tl.where(is_seen, q @ k[j].T, float("-inf"))
            new_top = max(top, scores.max(1, keep_dims=True))
            weights, decay = tl.exp(scores - new_top), tl.exp(top - new_top)
            top, total = new_top, total * decay + weights.sum(1, keep_dims=True)
            result = result * decay + weights @ v[j]
        o = result / total

    q, k, v = rng.standard_normal((3, 11, 5), "f")
    o = np.full_like(q, np.nan)
    kernel = make(arrange, apply, [*tensors(2, 2, 2), Tensor(0, constexpr=True), Tensor(2)])
    run(kernel, q, k, v, is_causal, o)
    weights = np.tril(np.exp(q @ k.T), 0 if is_causal else 11)
    assert_allclose(o, weights / weights.sum(1, keepdims=True) @ v, atol=1e-5)


@pytest.mark.parametrize("width", [-1, 5, 8])
def test_overhang_takes_no_part_in_collectives(run, rng, width):
    def apply(x, top, spread, sums, ordered, peaks):
        top = tl.max(x)
        spread = tl.sum((x - tl.sum(x) / 5) ** 2)
        sums = tl.cumsum(x + 1, 1, reverse=True)
        ordered = tl.sort(x, descending=True)
        peaks = tl.associative_scan(x, 1, lambda a, b: a if a > b else b, reverse=True)

    x = -rng.random((3, 5), "f") - 1
    outputs = [np.full_like(x, np.nan) for _ in range(5)]
    run(make(functools.partial(in_rows, width=width), apply, tensors(*[2] * 6)), x, *outputs)
    assert_array_equal(outputs[0][:, 0], x.max(1))
    assert_allclose(outputs[1][:, 0], 5 * x.var(1), rtol=1e-5)
    assert_allclose(outputs[2], np.cumsum(x[:, ::-1] + 1, 1)[:, ::-1], rtol=1e-5)
    assert_array_equal(outputs[3], -np.sort(-x))
    assert_array_equal(outputs[4], np.maximum.accumulate(x[:, ::-1], 1)[:, ::-1])


def test_overhang_in_front_is_not_sorted_either(run):
    def apply(x, y):
        y = tl.sort(x)

    x, y = np.array([3, -1, 2], "i"), np.zeros(3, "i")
    run(make(lambda *xs: [x.pad([(2, 1)]).tile((-1,)) for x in xs], apply, tensors(1, 1)), x, y)
    assert y.tolist() == [-1, 2, 3]


def test_a_lane_is_overhang_only_if_it_is_in_every_operand(run):
    def apply(x, y, counts):
        counts[0] = tl.sum(x * 0 + 1)
        counts[1] = tl.sum((x + y) * 0 + 1)
        counts[2] = tl.sum(x + tl.full(x.shape, 1, tl.float32))
        counts[3] = tl.sum(x[:, None] * y[None, :] + 1)
        counts[4] = tl.sum(tl.exp(x[None, :]) @ tl.exp(x[:, None]))
        counts[5] = tl.sum(x.source[x.offsets(0) - 1] + 1)

    counts = np.zeros(6, "f")
    kernel = make(lambda *xs: in_blocks(*xs, size=8), apply, tensors(1, 1, 1))
    run(kernel, np.zeros(3, "f"), np.zeros(5, "f"), counts)
    assert counts.tolist() == [3, 5, 8, 15, 3, 3]


def test_pooling_reads_the_fill(run, rng):
    def arrange(x, y):
        return x.tile((2,)).ravel().tile((4, -1)), y.tile((4,))

    def apply(x, y):
        y = tl.min(x, axis=1)

    x, y = rng.random(9, "f"), np.zeros(5, "f")
    run(make(arrange, apply, [Tensor(1, other=-7), Tensor(1)]), x, y)
    assert_array_equal(y, np.append(x, np.float32(-7)).reshape(5, 2).min(1))


def test_windows_of_five_axes_can_be_joined(run, rng):
    def arrange(x, y):
        windows = x.tile((1, 1, 2, 2, 2)).ravel().flatten(0, 5).flatten(1)
        return windows.tile((1, -1)), y.flatten().tile((1,))

    def apply(x, y):
        y = tl.max(x, 1)

    x, y = rng.random((2, 1, 2, 4, 2), "f"), np.zeros((2, 2), "f")
    run(make(arrange, apply, tensors(5, 2)), x, y)
    assert_array_equal(y, x.reshape(2, 2, 2, 4).max((1, 3)))


def by_pointer(x, y):
    rows, columns = x.offsets(0)[:, None], x.offsets(1)
    y = tl.load(x.source.data_ptr() + rows * x.source.stride(0) + columns * x.source.stride(1))


def by_flat_offsets(x, y):
    y = tl.load(x.source.data_ptr() + x.offsets())


def by_gather(x, y):
    y = x.source[x.offsets(0)[:, None], x.offsets(1)[None, :]]


def by_scatter(x, y):
    y.source[y.offsets(0)[:, None], y.offsets(1)] = x


@pytest.mark.parametrize("apply", [copy, by_pointer, by_flat_offsets, by_gather, by_scatter])
def test_sources_can_be_addressed(run, rng, apply):
    x, y = rng.random((7, 5), "f").T, np.zeros((5, 7), "f")
    run(make(lambda *xs: [x.tile((4, 4)) for x in xs], apply, tensors(2, 2)), x, y)
    assert_array_equal(y, x)


def test_overhang_does_not_scatter(run):
    def apply(bins, counts):
        tl.atomic_add(counts.source.data_ptr() + bins, 1)

    counts = np.zeros(3, "i")
    kernel = make(lambda a, b: (a.tile((4,)), b.tile((-1,))), apply, tensors(1, 1))
    run(kernel, np.array([1, 2, 2, 0, 7, -1], "i"), counts)
    assert counts.tolist() == [1, 1, 2]


def test_a_tile_picks_an_inner_level(run, rng):
    def arrange(rows, table, out):
        everything = table.tile((1, -1)).tile((-1, -1)).squeeze(1).expand(rows.shape)
        everything.dtype = everything.dtype.squeeze(1)
        return rows.tile((1,)), everything, out.tile((1, -1))

    def apply(row, table, out):
        out = table[row]

    table, out = rng.random((6, 3), "f"), np.zeros((2, 3), "f")
    run(make(arrange, apply, tensors(1, 2, 2)), np.array([4, 1]), table, out)
    assert_array_equal(out, table[[4, 1]])


def test_extras_are_the_arrangements_alone(run):
    kernel = make(lambda x, y, part: (x, y[part]), copy, [Tensor(1), Tensor(1), slice(-2, 0, -1)])
    y = np.zeros(5, "i")
    run(kernel, np.array([1, 2, 3], "i"), y)
    assert y.tolist() == [0, 3, 2, 1, 0]


def test_dropout_is_the_same_for_any_block_size(run):
    def apply(x, chance, seed, y):
        y = tl.where(tl.rand(seed, x.offsets()) > chance, x / (1 - chance), 0)

    x, ys = np.ones(500, "f"), np.zeros((2, 500), "f")
    for size, y in zip((32, 100), ys, strict=True):
        run(make(functools.partial(in_blocks, size=size), apply, tensors(1, 0, 0, 1)), x, 0.5, 7, y)
    assert_array_equal(*ys)
    assert set(ys[0]) == {0, 2}
    assert 200 < np.count_nonzero(ys[0]) < 300


def test_rank_zero_is_memory_when_written(run):
    def apply(x, total):
        total += tl.sum(x)

    total = np.array(10, "f")
    run(make(lambda x, t: (x.tile((-1,)), t), apply, tensors(1, 0)), np.ones(4, "f"), total)
    assert total == 14


def test_one_kernel_flattens_any_layout(run, rng):
    kernel = make(in_blocks, copy, tensors(3, 3))
    whole = rng.random((6, 10, 12), "f")
    for x in whole, whole[::2], whole[:, :5], whole[..., :8], whole[:, :1], whole.T, whole[1:]:
        y = np.zeros(x.shape, "f")
        run(kernel, x, y)
        assert_array_equal(y, x)


def test_flattening_contiguous_arrays_costs_nothing():
    x = np.zeros((16, 33, 7), "f")
    ptx = make(in_blocks, copy, tensors(3, 3)).ptx(x, x)
    assert "ld.global.v4" in ptx
    assert "div." not in ptx


def test_empty_tensors_launch_nothing(run):
    y = np.ones(3, "f")
    run(make(in_blocks, copy, tensors(2, 2)), np.ones((0, 3), "f"), y[None][:0])
    assert y.all()


@pytest.mark.parametrize("axis", [1, 2])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_jagged(request, torch, device, axis):
    if device == "cuda":
        request.getfixturevalue("gpu")

    def apply(x, y, lengths):
        y = x
        lengths = x.source.shape[axis]

    rows = [torch.rand(n, 3).transpose(0, axis - 1).contiguous().to(device) for n in (2, 7, 5)]
    x = torch.nested.nested_tensor(rows, layout=torch.jagged)
    expected = torch.nested.to_padded_tensor(x, -1)
    y, lengths = torch.zeros_like(expected), torch.zeros_like(expected)
    declared = Tensor(3, jagged_dim=axis, other=-1), Tensor(3), Tensor(3)
    make(lambda *xs: [x.tile((1, 4, 4)) for x in xs], apply, declared)(x, y, lengths)
    assert torch.equal(y, expected)
    assert lengths[:, 0, 0].tolist() == [2, 7, 5]


@pytest.mark.parametrize("size", [None, 16])
def test_alike_arguments_need_as_many_programs(size):
    kernel = make(functools.partial(in_blocks, size=size), copy, tensors(1, 1))
    y = np.zeros(5000, "f")
    with pytest.raises(tilec.Error, match="argument 'y'"):
        kernel(np.ones(10, "f"), y)
    assert not y.any()


def test_symbols_come_by_keyword():
    kernel = make(
        functools.partial(in_blocks, size=Symbol("n", constexpr=True)), copy, tensors(1, 1)
    )
    x = np.ones(4, "f")
    with pytest.raises(tilec.Error, match="'n' needs a value"):
        kernel(x, x)
    with pytest.raises(TypeError, match="no parameter or symbol 'm'"):
        kernel(x, x, n=2, m=3)
    assert "f32[96]" in str(kernel.ir(n=96))


def test_ir_and_ptx_need_no_arguments():
    kernel = make(in_blocks, copy, [Tensor(2, dtype=tilec.float16), Tensor(2)], num_warps=2)
    assert "tile.program" in str(kernel.ir())
    assert "tile.program" not in str(kernel.ir(after="tile-masking"))
    assert "cvt.f32.f16" in kernel.ptx(arch="sm_80")
