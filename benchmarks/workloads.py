"""The workloads of the suites, as calls of the kernels in examples/ and benchmarks/kernels/."""

from __future__ import annotations

import functools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.nn import functional

from tile_capi import Scalar

EPSILON = 1e-5
DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16}


@dataclass(frozen=True)
class Workload:
    name: str
    example: str
    type_name: str
    input_shapes: Sequence[tuple[int, ...]]
    # The computation in PyTorch: the peers as it is, and the reference on float64 inputs.
    function: Callable[..., torch.Tensor]
    # From the inputs and the output to the kernel's arguments.
    arrange: Callable[..., Sequence[Any]] = lambda *tensors: tensors
    # From random tensors of those shapes to the inputs.
    prepare: Callable[..., Sequence[torch.Tensor]] = lambda *tensors: tensors
    channels_last: bool = False
    has_floor: bool = True

    def allocate(self, shape: Sequence[int], device: str = "cuda") -> torch.Tensor:
        layout = torch.channels_last if self.channels_last else torch.contiguous_format
        return torch.empty(shape, dtype=DTYPES[self.type_name], device=device, memory_format=layout)


def _name(kernel: str, type_name: str, *sizes: int) -> str:
    """Names leave out bf16, the usual type."""
    return " ".join([kernel, *[type_name] * (type_name != "bf16"), "x".join(map(str, sizes))])


def _with_epsilon(*tensors: torch.Tensor) -> Sequence[Any]:
    return *tensors, Scalar(EPSILON, "f32")


def add(n: int, type_name: str = "f32") -> Workload:
    return Workload(_name("add", type_name, n), "add", type_name, [(n,), (n,)], torch.add)


def swiglu(m: int, n: int, type_name: str = "bf16") -> Workload:
    name = _name("swiglu", type_name, m, n)
    return Workload(name, "swiglu", type_name, [(m, n)] * 2, lambda a, b: functional.silu(a) * b)


def softmax(m: int, n: int, type_name: str = "bf16") -> Workload:
    name = _name("softmax", type_name, m, n)
    return Workload(name, "softmax", type_name, [(m, n)], lambda x: x.softmax(1))


def column_softmax(m: int, n: int, type_name: str = "bf16") -> Workload:
    return replace(
        softmax(m, n, type_name),
        name=_name("softmax dim0", type_name, m, n),
        function=lambda x: x.softmax(0),
        arrange=lambda x, y: (x.T, y.T),
    )


def rmsnorm(m: int, n: int, type_name: str = "bf16") -> Workload:
    def function(x: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
        return functional.rms_norm(x, (n,), w, EPSILON)

    name = _name("rmsnorm", type_name, m, n)
    return Workload(name, "rmsnorm", type_name, [(m, n), (n,)], function, _with_epsilon)


def layernorm(m: int, n: int, type_name: str = "bf16") -> Workload:
    def function(x: torch.Tensor, w: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        return functional.layer_norm(x, (n,), w, b, EPSILON)

    name = _name("layernorm", type_name, m, n)
    return Workload(name, "layernorm", type_name, [(m, n), (n,), (n,)], function, _with_epsilon)


def groupnorm(*shape: int, groups: int = 32, type_name: str = "bf16") -> Workload:
    """A LayerNorm with one row for each group, a weight of 1 and a bias of 0."""
    n = math.prod(shape[1:]) // groups

    def function(x: torch.Tensor) -> torch.Tensor:
        return functional.group_norm(x, groups, eps=EPSILON)

    def arrange(x: torch.Tensor, y: torch.Tensor) -> Sequence[Any]:
        return _with_epsilon(x.view(-1, n), x.new_ones(n), x.new_zeros(n), y.view(-1, n))

    name = f"{_name('groupnorm', type_name, *shape)} g{groups}"
    return Workload(name, "layernorm", type_name, [shape], function, arrange)


def maxpool(*shape: int, type_name: str = "bf16") -> Workload:
    name = _name("maxpool3x3s2", type_name, *shape)
    return Workload(
        name, "maxpool", type_name, [shape], lambda x: functional.max_pool2d(x, 3, 2, 1)
    )


def bias_gelu(m: int, n: int, type_name: str) -> Workload:
    name = _name("bias-gelu", type_name, m, n)
    return Workload(
        name, "bias_gelu", type_name, [(m, n), (n,)], lambda x, b: functional.gelu(x + b)
    )


def transposed_add(m: int, n: int, type_name: str) -> Workload:
    name, shapes = _name("transposed add", type_name, m, n), [(m, n), (n, m)]
    return Workload(
        name, "add2d", type_name, shapes, lambda a, b: a + b.T, lambda a, b, c: (a, b.T, c)
    )


def to_channels_last(*shape: int, type_name: str) -> Workload:
    return Workload(
        _name("nchw->nhwc", type_name, *shape),
        "channels_last",
        type_name,
        [shape],
        lambda x: x.permute(0, 2, 3, 1).contiguous(),
        lambda x, y: (x.flatten(2), y.flatten(1, 2)),
    )


def rope(*shape: int, type_name: str) -> Workload:
    def function(x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> torch.Tensor:
        (a, b), c, s = x.chunk(2, -1), cos[:, None], sin[:, None]
        return torch.cat([a * c - b * s, b * c + a * s], -1)

    def arrange(*tensors: torch.Tensor) -> Sequence[Any]:
        x, cos, sin, y = tensors
        return x.unflatten(-1, (2, -1)), cos, sin, y.unflatten(-1, (2, -1))

    shapes = [shape, *[(shape[1], shape[3] // 2)] * 2]
    return Workload(_name("rope", type_name, *shape), "rope", type_name, shapes, function, arrange)


def cross_entropy(m: int, n: int, type_name: str) -> Workload:
    return Workload(
        _name("cross-entropy", type_name, m, n),
        "cross_entropy",
        type_name,
        [(m, n)],
        functools.partial(functional.cross_entropy, reduction="none"),
        prepare=lambda x: (x, torch.randint(n, (m,), device=x.device)),
    )


def row_sums(m: int, n: int, type_name: str) -> Workload:
    return Workload(
        _name("sum rows", type_name, m, n), "row_sums", type_name, [(m, n)], lambda x: x.sum(1)
    )


def column_sums(m: int, n: int, type_name: str) -> Workload:
    name = _name("sum dim0", type_name, m, n)
    return Workload(
        name, "row_sums", type_name, [(m, n)], lambda x: x.sum(0), lambda x, y: (x.T, y)
    )


def channel_sums(*shape: int, type_name: str) -> Workload:
    return Workload(
        _name("sum dims(0,2,3)", type_name, *shape),
        "channel_sums",
        type_name,
        [shape],
        lambda x: x.sum((0, 2, 3)),
        lambda x, y: (x.flatten(2), y),
    )


def argmax(m: int, n: int, type_name: str) -> Workload:
    return Workload(
        _name("argmax", type_name, m, n), "argmax", type_name, [(m, n)], lambda x: x.argmax(1)
    )


def matmul(m: int, n: int, k: int, type_name: str = "bf16") -> Workload:
    name = _name("matmul", type_name, m, n, k)
    return Workload(name, "matmul", type_name, [(m, k), (k, n)], torch.mm, has_floor=False)


def conv(n: int, c: int, side: int, filters: int, *, channels_last: bool = False) -> Workload:
    """3x3 filters. The kernel does not pad, so the input comes with its border."""
    layout = "nhwc" if channels_last else "nchw"
    return Workload(
        f"{_name('conv', 'bf16', n, c, side, side)} {filters}x3x3 {layout}",
        "conv2d",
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


def _drawn_memory(rng: random.Random, elements: int) -> Iterator[Workload]:
    def rows() -> tuple[int, int]:
        columns = draw_size(rng, 16, min(elements, 1 << 17))
        return elements // columns, columns

    def images() -> tuple[int, int, int, int]:
        channels, side = 32 * rng.randint(1, 4), draw_size(rng, 7, math.isqrt(elements) // 32)
        return max(1, elements // (channels * side * side)), channels, side, side

    yield add(draw_size(rng, elements // 2, elements))
    for kernel in (swiglu, softmax, column_softmax, rmsnorm, layernorm):
        yield kernel(*rows())
    yield groupnorm(*images())
    yield maxpool(*images())


def memory(rng: random.Random | None) -> Iterator[Workload]:
    yield replace(add(1 << 27), name="add f32 2^27")
    yield swiglu(8192, 14336)
    yield softmax(131072, 781)
    yield softmax(32768, 4096)
    yield softmax(4096, 50257)
    yield softmax(2048, 131072)
    yield softmax(1024, 262144, "f32")
    yield replace(softmax(32, 131072), has_floor=False)  # Bound by the launch.
    yield column_softmax(4096, 16384)
    yield rmsnorm(32768, 5120)
    yield layernorm(131072, 768)
    yield groupnorm(32, 320, 64, 64)
    yield maxpool(128, 64, 112, 112)
    if rng:
        yield from _drawn_memory(rng, draw_size(rng, 1 << 25, 1 << 27))
        for small in _drawn_memory(rng, draw_size(rng, 1 << 16, 1 << 19)):
            yield replace(small, has_floor=False)


def matrix(rng: random.Random | None) -> Iterator[Workload]:
    yield matmul(4096, 4096, 4096, "f32")
    yield matmul(4096, 4096, 4096)
    yield matmul(1024, 1024, 1024)
    yield matmul(16, 8192, 8192)
    yield matmul(4097, 4097, 4097)
    yield conv(64, 256, 56, 256)
    yield conv(64, 256, 56, 256, channels_last=True)
    if rng:
        for low, high in ((512, 4096), (8, 256)):
            for type_name in DTYPES:
                m, n, k = (draw_size(rng, low, high) for _ in range(3))
                yield matmul(m, n, k, type_name)
            channels, filters = (draw_size(rng, low // 8, high // 8) for _ in range(2))
            yield conv(rng.randint(1, 16), channels, draw_size(rng, 7, 56), filters)


def _cpu_memory(rng: random.Random, elements: int) -> Iterator[Workload]:
    def rows(most: int = 1 << 17) -> tuple[int, int]:
        columns = draw_size(rng, 16, min(elements, most))
        return elements // columns, columns

    def images() -> tuple[int, int, int, int]:
        channels, side = 32 * rng.randint(1, 4), draw_size(rng, 7, math.isqrt(elements) // 16)
        return max(1, elements // (channels * side * side)), channels, side, side

    yield add(draw_size(rng, elements // 2, elements))
    for on_rows in (
        swiglu,
        bias_gelu,
        transposed_add,
        softmax,
        column_softmax,
        rmsnorm,
        layernorm,
        cross_entropy,
        row_sums,
        column_sums,
        argmax,
    ):
        yield on_rows(*rows(), "f32")
    for on_images in (to_channels_last, groupnorm, channel_sums, maxpool):
        yield on_images(*images(), type_name="f32")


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
    yield column_softmax(4096, 2048, "f32")
    yield rmsnorm(4096, 5120, "f32")
    yield layernorm(16384, 768, "f32")
    yield groupnorm(8, 320, 64, 64, type_name="f32")
    yield cross_entropy(256, 128256, "f32")
    yield column_sums(8192, 2048, "f32")
    yield channel_sums(64, 256, 28, 28, type_name="f32")
    yield row_sums(1048576, 17, "f32")
    yield argmax(128, 128256, "f32")
    yield maxpool(16, 64, 112, 112, type_name="f32")
    yield matmul(1024, 1024, 1024, "f32")
    if rng:
        yield from _cpu_memory(rng, draw_size(rng, 1 << 23, 1 << 25))
        for small in _cpu_memory(rng, draw_size(rng, 1 << 14, 1 << 18)):
            yield replace(small, has_floor=False)
        for low, high in ((256, 2048), (8, 256)):
            m, n, k = (draw_size(rng, low, high) for _ in range(3))
            yield matmul(m, n, k, "f32")
