"""The workloads of the suites, as calls of plain_kernels.py, matrix_kernels.py and examples/."""

from __future__ import annotations

import functools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, flex_attention, sdpa_kernel

import matrix_kernels
import plain_kernels as plain
from plain_kernels import EPSILON

DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16}


@dataclass(frozen=True)
class Workload:
    name: str
    # A kernel of tilec, or the name of an example, which goes through the C API.
    kernel: Any
    type_name: str
    input_shapes: Sequence[tuple[int, ...]]
    # The computation in PyTorch: the peers as it is, and the reference on float64 inputs.
    function: Callable[..., torch.Tensor]
    # The kernel's arguments after the inputs and the output.
    constants: Sequence[Any] = ()
    # From random tensors of those shapes to the inputs.
    prepare: Callable[..., Sequence[torch.Tensor]] = lambda *tensors: tensors
    channels_last: bool = False
    has_floor: bool = True
    # What stands for `function` on float64 inputs, and under torch.compile, if it cannot.
    reference: Callable[..., torch.Tensor] | None = None
    make_compilable: Callable[[], Callable[..., torch.Tensor]] | None = None
    # The error that sums may have, as a share of the mean result.
    sum_error: float = 1e-4

    def as_example(self, name: str) -> Workload:
        """The same computation, by the block-level kernel of an example."""
        return replace(self, kernel=name, constants=())

    def allocate(self, shape: Sequence[int], device: str = "cuda") -> torch.Tensor:
        layout = torch.channels_last if self.channels_last else torch.contiguous_format
        return torch.empty(shape, dtype=DTYPES[self.type_name], device=device, memory_format=layout)


def _name(kernel: str, type_name: str, *sizes: int) -> str:
    """Names leave out bf16, the usual type."""
    return " ".join([kernel, *[type_name] * (type_name != "bf16"), "x".join(map(str, sizes))])


def add(n: int, type_name: str = "f32") -> Workload:
    return Workload(_name("add", type_name, n), plain.add, type_name, [(n,), (n,)], torch.add)


def swiglu(m: int, n: int, type_name: str = "bf16") -> Workload:
    name, shapes = _name("swiglu", type_name, m, n), [(m, n)] * 2
    return Workload(name, plain.swiglu, type_name, shapes, lambda a, b: functional.silu(a) * b)


def bias_gelu(m: int, n: int, type_name: str = "bf16") -> Workload:
    name, shapes = _name("bias-gelu", type_name, m, n), [(m, n), (n,)]
    return Workload(name, plain.bias_gelu, type_name, shapes, lambda x, b: functional.gelu(x + b))


def transposed_add(m: int, n: int, type_name: str = "bf16") -> Workload:
    name, shapes = _name("transposed add", type_name, m, n), [(m, n), (n, m)]
    return Workload(name, plain.transposed_add, type_name, shapes, lambda a, b: a + b.T)


def to_channels_last(*shape: int, type_name: str = "bf16") -> Workload:
    def function(x: torch.Tensor) -> torch.Tensor:
        return x.permute(0, 2, 3, 1).contiguous()

    name = _name("nchw->nhwc", type_name, *shape)
    return Workload(name, plain.to_channels_last, type_name, [shape], function)


def rope(*shape: int, type_name: str = "bf16") -> Workload:
    def function(x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> torch.Tensor:
        a, b = x.chunk(2, -1)
        return torch.cat([a * cos - b * sin, a * sin + b * cos], -1)

    shapes = [shape, *[(shape[1], 1, shape[3] // 2)] * 2]
    return Workload(_name("rope", type_name, *shape), plain.rope, type_name, shapes, function)


def softmax(m: int, n: int, type_name: str = "bf16", axis: int = 1) -> Workload:
    name = _name("softmax" if axis else "softmax dim0", type_name, m, n)
    return Workload(name, plain.softmax, type_name, [(m, n)], lambda x: x.softmax(axis), [axis])


def rmsnorm(m: int, n: int, type_name: str = "bf16") -> Workload:
    def function(x: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
        return functional.rms_norm(x, (n,), w, EPSILON)

    name = _name("rmsnorm", type_name, m, n)
    return Workload(name, plain.rmsnorm, type_name, [(m, n), (n,)], function)


def layernorm(m: int, n: int, type_name: str = "bf16") -> Workload:
    def function(x: torch.Tensor, w: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        return functional.layer_norm(x, (n,), w, b, EPSILON)

    name = _name("layernorm", type_name, m, n)
    return Workload(name, plain.layernorm, type_name, [(m, n), (n,), (n,)], function)


def groupnorm(*shape: int, groups: int = 32, type_name: str = "bf16") -> Workload:
    def function(x: torch.Tensor) -> torch.Tensor:
        return functional.group_norm(x, groups, eps=EPSILON)

    name = f"{_name('groupnorm', type_name, *shape)} g{groups}"
    return Workload(name, plain.groupnorm, type_name, [shape], function, [groups])


def cross_entropy(m: int, n: int, type_name: str = "bf16") -> Workload:
    return Workload(
        _name("cross-entropy", type_name, m, n),
        plain.cross_entropy,
        type_name,
        [(m, n)],
        functools.partial(functional.cross_entropy, reduction="none"),
        prepare=lambda x: (x, torch.randint(n, (m,), device=x.device)),
    )


def _sum(what: str, axes: tuple[int, ...], *shape: int, type_name: str = "bf16") -> Workload:
    name = _name(f"sum {what}", type_name, *shape)
    return Workload(name, plain.total, type_name, [shape], lambda x: x.sum(axes), [axes])


whole_sum = functools.partial(_sum, "all", (0,), type_name="f32")
column_sums = functools.partial(_sum, "dim0", (0,))
channel_sums = functools.partial(_sum, "dims(0,2,3)", (0, 2, 3))
row_sums = functools.partial(_sum, "rows", (1,))


def argmax(m: int, n: int, type_name: str = "bf16") -> Workload:
    name = _name("argmax", type_name, m, n)
    return Workload(name, plain.argmax, type_name, [(m, n)], lambda x: x.argmax(1))


def cumsum(m: int, n: int, axis: int = 1) -> Workload:
    name = _name("cumsum" if axis else "cumsum dim0", "f32", m, n)
    return Workload(name, plain.cumsum, "f32", [(m, n)], lambda x: x.cumsum(axis), [axis])


def sort(m: int, n: int) -> Workload:
    """It is bound by its comparisons, and so has no floor."""
    name = _name("sort", "f32", m, n)
    return Workload(name, plain.sort, "f32", [(m, n)], lambda x: x.sort(1)[0], has_floor=False)


def maxpool(*shape: int, type_name: str = "bf16") -> Workload:
    def function(x: torch.Tensor) -> torch.Tensor:
        return functional.max_pool2d(x, 3, 2, 1)

    name = _name("maxpool3x3s2", type_name, *shape)
    return Workload(name, plain.maxpool, type_name, [shape], function)


def matmul(m: int, n: int, k: int, type_name: str = "bf16") -> Workload:
    name = _name("matmul", type_name, m, n, k)
    shapes = [(m, k), (k, n)]
    return Workload(name, matrix_kernels.matmul, type_name, shapes, torch.mm, has_floor=False)


def blocked_matmul(m: int, n: int, k: int) -> Workload:
    name = _name("blocked matmul", "bf16", m, n, k)
    return replace(matmul(m, n, k), name=name, kernel=matrix_kernels.blocked_matmul)


def matmul_fp8(m: int, n: int, k: int) -> Workload:
    """Both operands have contiguous depth, as cuBLAS demands."""

    @functools.cache
    def one() -> torch.Tensor:
        return torch.ones((), device="cuda")

    return replace(
        matmul(m, n, k),
        name=_name("matmul", "fp8", m, n, k),
        input_shapes=[(m, k), (n, k)],
        prepare=lambda a, b: (a.to(torch.float8_e4m3fn), b.to(torch.float8_e4m3fn).T),
        function=lambda a, b: torch._scaled_mm(a, b, one(), one(), out_dtype=torch.bfloat16),
        reference=torch.mm,
        sum_error=2**-9,  # The tensor cores add 8-bit products with about 14 bits.
    )


def attention(*shape: int, is_causal: bool) -> Workload:
    plainly = functools.partial(functional.scaled_dot_product_attention, is_causal=is_causal)

    def by_cudnn(*tensors: torch.Tensor) -> torch.Tensor:
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            return plainly(*tensors)

    def reference(*tensors: torch.Tensor) -> torch.Tensor:
        return torch.stack([plainly(*one) for one in zip(*tensors, strict=True)])

    def make_flex() -> Callable[..., torch.Tensor]:
        mask = None
        if is_causal:
            mask = flex_attention.create_block_mask(
                lambda n, head, i, j: i >= j, None, None, shape[2], shape[2]
            )
        return lambda q, k, v: flex_attention.flex_attention(q, k, v, block_mask=mask)

    return Workload(
        _name("causal attention" if is_causal else "attention", "bf16", *shape),
        matrix_kernels.attention,
        "bf16",
        [shape] * 3,
        by_cudnn,
        [is_causal],
        has_floor=False,
        reference=reference,
        make_compilable=make_flex,
        sum_error=2**-2 if is_causal else 2**-5,  # The weights are rounded to bf16.
    )


def conv(n: int, c: int, side: int, filters: int, *, channels_last: bool = False) -> Workload:
    """3x3 filters. The kernel does not pad, so the input comes with its border."""
    layout = "nhwc" if channels_last else "nchw"
    return Workload(
        f"{_name('conv', 'bf16', n, c, side, side)} {filters}x3x3 {layout}",
        matrix_kernels.conv2d,
        "bf16",
        [(n, c, side + 2, side + 2), (filters, c, 3, 3)],
        functional.conv2d,
        channels_last=channels_last,
        has_floor=False,
    )


def draw_size(rng: random.Random, low: int, high: int) -> int:
    """Uniform in the logarithm. Real sizes are often aligned, so half of these are."""
    size = round(math.exp(rng.uniform(math.log(low), math.log(high))))
    return size - size % 16 if size > 16 and rng.random() < 0.5 else size


def _drawn_memory(rng: random.Random, elements: int, type_name: str) -> Iterator[Workload]:
    """One of each kind, with about this many elements."""

    def rows(least: int = 16, most: int = 1 << 17) -> tuple[int, int]:
        columns = draw_size(rng, least, min(elements // 2, most))
        return elements // columns, columns

    def images(channels: int) -> tuple[int, int, int, int]:
        side = draw_size(rng, 7, math.isqrt(elements // max(channels, 128)))
        return max(1, elements // (channels * side * side)), channels, side, side

    yield add(draw_size(rng, elements // 2, elements))
    on_rows: tuple[Callable[..., Workload], ...] = (
        swiglu,
        bias_gelu,
        transposed_add,
        softmax,
        functools.partial(softmax, axis=0),
        rmsnorm,
        layernorm,
        cross_entropy,
        column_sums,
        argmax,
    )
    for kind in on_rows:
        yield kind(*rows(), type_name=type_name)
    yield row_sums(*rows(least=2), type_name=type_name)
    yield to_channels_last(*images(draw_size(rng, 2, 256)), type_name=type_name)
    for on_images in (groupnorm, channel_sums, maxpool):
        yield on_images(*images(32 * rng.randint(1, 4)), type_name=type_name)
    batch, heads, depth = rng.randint(1, 4), draw_size(rng, 1, 32), 16 * rng.randint(2, 16)
    length = max(1, elements // (batch * heads * depth))
    yield rope(batch, length, heads, depth, type_name=type_name)
    yield whole_sum(draw_size(rng, elements // 2, elements))
    yield cumsum(*rows(most=1 << 20))
    yield cumsum(*rows(), axis=0)
    yield sort(*rows(most=1024))


def _large_and_small(
    rng: random.Random, large: tuple[int, int], small: tuple[int, int], type_name: str
) -> Iterator[Workload]:
    yield from _drawn_memory(rng, draw_size(rng, *large), type_name)
    for workload in _drawn_memory(rng, draw_size(rng, *small), type_name):
        yield replace(workload, has_floor=False)


def memory(rng: random.Random | None) -> Iterator[Workload]:
    yield replace(add(1 << 27), name="add f32 2^27")
    yield swiglu(8192, 14336)
    yield bias_gelu(16384, 4099)
    yield replace(transposed_add(8192, 8192), name="transposed add 8192^2")
    yield to_channels_last(256, 3, 448, 448)
    yield rope(8, 4096, 32, 128)
    yield softmax(131072, 781)
    yield softmax(32768, 4096)
    yield softmax(4096, 50257)
    yield softmax(2048, 131072)
    yield softmax(1024, 262144, "f32")
    yield replace(softmax(32, 131072), has_floor=False)  # Bound by the launch.
    yield softmax(4096, 16384, axis=0)
    yield rmsnorm(32768, 5120)
    yield layernorm(131072, 768)
    yield groupnorm(32, 320, 64, 64)
    yield cross_entropy(4096, 128256)
    yield replace(whole_sum(1 << 27), name="sum all f32 2^27")
    yield column_sums(65536, 2048)
    yield channel_sums(256, 256, 28, 28)
    yield row_sums(8388608, 17)
    yield argmax(1024, 128256)
    yield cumsum(8192, 8192)
    yield cumsum(64, 1048576)
    yield cumsum(8192, 8192, axis=0)
    yield sort(65536, 256)
    yield maxpool(128, 64, 112, 112)
    if rng:
        yield from _large_and_small(rng, (1 << 25, 1 << 27), (1 << 16, 1 << 19), "bf16")


def matrix(rng: random.Random | None) -> Iterator[Workload]:
    yield matmul(8192, 8192, 8192)
    yield matmul(4096, 4096, 4096)
    yield matmul(1024, 1024, 1024)
    yield matmul(16, 8192, 8192)
    yield matmul(256, 256, 65536)
    yield matmul(4097, 4097, 4097)
    yield matmul(4096, 50257, 768)
    yield blocked_matmul(4096, 4096, 4096)
    yield blocked_matmul(4097, 4097, 4097)
    yield matmul_fp8(8192, 8192, 8192)
    yield matmul(4096, 4096, 4096, "f32").as_example("matmul")
    yield conv(64, 256, 56, 256)
    yield conv(64, 256, 56, 256, channels_last=True)
    for is_causal in (False, True):
        yield attention(4, 32, 4096, 128, is_causal=is_causal)
    if rng:
        for low, high in ((512, 4096), (8, 256)):
            for type_name in DTYPES:
                m, n, k = (draw_size(rng, low, high) for _ in range(3))
                yield matmul(m, n, k, type_name)
            channels, filters = (draw_size(rng, low // 8, high // 8) for _ in range(2))
            yield conv(rng.randint(1, 16), channels, draw_size(rng, 7, 56), filters)
            shape = rng.randint(1, 4), draw_size(rng, 4, 32), draw_size(rng, low, high)
            yield attention(*shape, rng.choice((64, 128)), is_causal=rng.random() < 0.5)


def cpu(rng: random.Random | None) -> Iterator[Workload]:
    """The memory suite in f32, with 4 to 16 times fewer elements, and matrix products."""
    yield replace(add(1 << 24), name="add f32 2^24")
    yield swiglu(1024, 14336, "f32")
    yield bias_gelu(2048, 4099, "f32")
    yield transposed_add(4096, 4096, "f32")
    yield to_channels_last(32, 3, 448, 448, type_name="f32")
    yield rope(1, 4096, 32, 128, type_name="f32")
    for m, n in ((16384, 781), (4096, 4096), (512, 50257), (128, 131072), (64, 262144)):
        yield softmax(m, n, "f32")
    yield replace(softmax(4, 131072, "f32"), has_floor=False)  # It fits in the cache.
    yield softmax(4096, 2048, "f32", axis=0)
    yield rmsnorm(4096, 5120, "f32")
    yield layernorm(16384, 768, "f32")
    yield groupnorm(8, 320, 64, 64, type_name="f32")
    yield cross_entropy(256, 128256, "f32")
    yield replace(whole_sum(1 << 24), name="sum all f32 2^24")
    yield column_sums(8192, 2048, type_name="f32")
    yield channel_sums(64, 256, 28, 28, type_name="f32")
    yield row_sums(1048576, 17, type_name="f32")
    yield argmax(128, 128256, "f32")
    yield cumsum(2048, 8192)
    yield cumsum(16, 1048576)
    yield cumsum(2048, 8192, axis=0)
    yield sort(8192, 256)
    yield maxpool(16, 64, 112, 112, type_name="f32")
    yield matmul(1024, 1024, 1024, "f32").as_example("matmul")
    if rng:
        yield from _large_and_small(rng, (1 << 23, 1 << 25), (1 << 14, 1 << 18), "f32")
        for low, high in ((256, 2048), (8, 256)):
            m, n, k = (draw_size(rng, low, high) for _ in range(3))
            yield matmul(m, n, k, "f32").as_example("matmul")
