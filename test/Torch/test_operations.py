"""Each kind of operation that Inductor asks of a back end, compared with eager PyTorch."""

import math

import pytest
import torch
from torch.nn import functional

import tilec
from tilec import ir

torch.manual_seed(0)
# Small whole numbers, so that sums are exact in any order and extremes are tied.
X, Y = (torch.randint(-9, 10, (13, 37)).float() for _ in range(2))
IMAGES = torch.randn(2, 6, 9, 10)
ROWS = torch.randint(-13, 13, (29,))
COLUMNS = torch.randint(37, (13, 5))
SPECIAL = torch.tensor([0.0, -0.0, 0.5, -2.5, 3.5, math.inf, -math.inf, math.nan])


def arithmetic(x, y):
    a, b = x.long(), y.long() * 2 + 1
    floats = x.fmod(3), x % -3, x / y, (x > y) ^ (x < 0), x.bfloat16() * 3, x.double().tanh()
    return *floats, a // b, a % b, a.div(b, rounding_mode="trunc"), a << 2, ~a.to(torch.uint8)


def special_values(x):
    rounded = x.round(), x.sign(), x.signbit(), x.relu(), x.maximum(x.flip(0))
    return *rounded, *x.frexp(), x.view(torch.int32), x.amax(), x.argmin()


def strided(x, y):
    return x.T + y.view(37, 13), x[1:, ::3] * 2, x.flip(1).roll(2, 0), x.repeat(2, 3), x.triu(2)


def joined(x, y):
    padded = functional.pad(x, (1, 2, 3, 0), value=7.0)
    return (
        torch.cat([x * 2, y[:, :5].abs(), x + y], 1),
        padded,
        functional.pad(x, (2, 2), "reflect"),
    )


def reductions(x):
    found = x.sum(), x.sum(0), x.amin(1), (x > 8).any(0), x[:, :9].prod(1), x.int().sum(1)
    return *found, *x.max(1), x.argmax(), x.softmax(0), *torch.var_mean(x.flatten())


def normalized(x):
    return functional.group_norm(x, 3), functional.layer_norm(x + 1, x.shape[2:]).transpose(
        1, 2
    ) * 2


def pooled(x):
    largest = functional.max_pool2d(x, 3, 2, 1, return_indices=True)
    return *largest, functional.avg_pool2d(x, 2), functional.interpolate(x, scale_factor=1.5)


def scans(x):
    return x.cumsum(0), x.long().cumsum(1), *x.cummax(1), x.logcumsumexp(1)


def sorts(x):
    return *x.sort(dim=1, stable=True), x.argsort(dim=0, descending=True, stable=True)


def searches(x, y):
    edges, order = y.sort(1)
    each_row = torch.searchsorted(edges, x), torch.searchsorted(y, x, sorter=order, right=True)
    return *each_row, torch.bucketize(x, edges[3], right=True) + 1


def gathers(x, rows, columns):
    return x[rows], x.gather(1, columns).sum(1), functional.cross_entropy(x, columns[:, 0])


def scatters(x, rows, columns):
    added, values = x + 1, x[rows]
    for _ in range(2):
        added.index_put_((rows,), values, accumulate=True)
    return added, x.scatter(1, columns, 2.0), x.index_fill(1, columns[0], 5)


def mutations(x, y, rows):
    x.mul_(2)
    y[1:] += y[:-1] * x[1:]
    x[:, 3] = y.sum(1)
    y[:12:2] = y[1::2] * 2
    y[rows] += 1
    return x + y


def branches(x):
    return torch.cond(x.sum() > 0, lambda y: y.sin().sum(1), lambda y: y.amax(1), (x,)) + 1


CASES = [
    (arithmetic, X, Y),
    (special_values, SPECIAL),
    (strided, X, Y),
    (joined, X, Y),
    (reductions, X),
    (normalized, IMAGES),
    (pooled, IMAGES),
    (scans, X),
    (sorts, X),
    (searches, X, Y),
    (gathers, X, ROWS, COLUMNS),
    (scatters, X, ROWS, COLUMNS),
    (mutations, X, Y, torch.tensor([1, -3])),
    (branches, X),
]


def cases(*left_out):
    kept = [case for case in CASES if case[0] not in left_out]
    return pytest.mark.parametrize("case", kept, ids=lambda case: case[0].__name__)


@cases()
def test_results_agree(compiler, device, case):
    compiler.check(*case, device=device)


# Inductor leaves a sort of unbounded length to the library.
@cases(arithmetic, special_values, sorts)
def test_results_agree_with_symbolic_sizes(compiler, device, case):
    compiler.check(*case, device=device, dynamic=True)


@cases(arithmetic, pooled, scans, searches)
def test_results_agree_on_the_npu(compiler, case):
    compiler.check(*case, npu=True)


@cases(branches)
def test_results_agree_as_lowered_for_a_gpu(compiler, case, pretended_gpu):
    compiler.check(*case)
    for kernel in compiler.kernels:
        assert ".entry" in ir.translate(kernel, "ptx")


@pytest.mark.skipif(torch.__version__ < "2.16", reason="Inductor 2.11 loses the order of the axes")
def test_a_position_counts_in_the_order_of_the_axes(compiler, device):
    compiler.check(lambda x: (x.T.argmax(), (x.T * 2).argmin()), X, device=device)


def test_random_numbers_follow_the_seed(compiler, device):
    def draw(x):
        dropped = functional.dropout(x, 0.25)
        return dropped, torch.rand_like(x), torch.randn_like(x), torch.randint_like(x, 3, 8)

    compiled, ones = compiler(draw), torch.ones(200, 300, device=device)
    torch.manual_seed(1)
    first, second = compiled(ones), compiled(ones)
    torch.manual_seed(1)
    torch.testing.assert_close(compiled(ones), first, rtol=0, atol=0)
    assert not any(map(torch.equal, first, second))
    moments = [float(number) for x in first for number in torch.var_mean(x)]
    assert moments == pytest.approx([1 / 3, 1, 1 / 12, 0.5, 1, 0, 2, 5], abs=0.03)
    assert compiler.fallbacks == []


@pytest.mark.parametrize("index", [13, -14])
@pytest.mark.parametrize("function", [lambda x, i: x[i], lambda x, i: x.index_put((i,), x[:2])])
def test_an_index_out_of_bounds_is_reported(compiler, device, function, index):
    def call():
        compiler(function)(X.to(device), torch.tensor([0, index], device=device))
        tilec.synchronize()

    with pytest.raises(tilec.Error, match="index out of bounds for size 13"):
        call()


def test_one_graph_serves_many_sizes(compiler, device):
    def function(x):
        return (x[:, 1:] / math.sqrt(x.shape[0])).softmax(1) + torch.arange(x.shape[1] - 1).to(x)

    compiled = compiler(function, dynamic=True)
    with torch._dynamo.config.patch(error_on_recompile=True):
        for shape in (7, 40), (300, 19), (2, 3000):
            x = torch.randn(shape, device=device)
            torch.testing.assert_close(compiled(x), function(x))
    assert all(": index" in kernel for kernel in compiler.kernels)


def test_symbolic_padding_may_be_negative(compiler, device):
    def function(x, low, high):
        return functional.pad(x, (low, high)), functional.pad(x, (high, low), "replicate")

    compiler.check(function, X, 3, -4, device=device, dynamic=True)


@torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True, capture_scalar_outputs=True)
def test_sizes_and_numbers_may_depend_on_data(compiler, device):
    def function(x):
        return (x[x > 0] * x.max().item()).sum()

    for x in X, -X.abs():
        compiler.check(function, x, device=device)


def test_affine_accesses_need_no_index_arithmetic(compiler):
    def function(x, bias):
        return (x.view(4, 6, 5, 7).transpose(1, 2).reshape(4, 5, 42) + bias).softmax(2)

    compiler.check(function, torch.randn(4, 210), torch.randn(42))
    (kernel,) = compiler.kernels
    assert not any(word in kernel for word in ("floordiv", " mod ", "tile.view", "buffer_load"))


def test_padding_is_the_border_of_one_view(compiler):
    compiler.check(lambda x: functional.max_pool2d(x, 3, 2, 1), IMAGES)
    (kernel,) = compiler.kernels
    assert "(%in0: view<f32[12, 9, 10]>, %out1: view<f32[12, 5, 5]>)" in kernel
    assert " mask " not in kernel
