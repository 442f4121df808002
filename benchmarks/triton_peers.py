"""Triton versions of four examples, for contiguous tensors, as peers in the latency suite."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import triton
import triton.language as tl

# The kernels are not decorated: `bind` makes a new JIT function, with an empty cache, each time.


def _add(a: tl.tensor, b: tl.tensor, c: tl.tensor, size: tl.tensor, block: tl.constexpr) -> None:
    offsets = block * tl.program_id(0) + tl.arange(0, block)
    inside = offsets < size
    total = tl.load(a + offsets, mask=inside) + tl.load(b + offsets, mask=inside)
    tl.store(c + offsets, total, mask=inside)


def _softmax(x: tl.tensor, y: tl.tensor, width: tl.tensor, block: tl.constexpr) -> None:
    columns = tl.arange(0, block)
    offsets = width * tl.program_id(0) + columns
    inside = columns < width
    row = tl.load(x + offsets, mask=inside, other=-float("inf")).to(tl.float32)
    weights = tl.exp(row - tl.max(row, axis=0))
    tl.store(y + offsets, weights / tl.sum(weights, axis=0), mask=inside)


def _matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    block_m: tl.constexpr,
    block_n: tl.constexpr,
    block_k: tl.constexpr,
) -> None:
    rows = block_m * tl.program_id(0) + tl.arange(0, block_m)[:, None]
    columns = block_n * tl.program_id(1) + tl.arange(0, block_n)[None, :]
    total = tl.zeros((block_m, block_n), dtype=tl.float32)
    for step in range(tl.cdiv(k, block_k)):
        depth = block_k * step + tl.arange(0, block_k)
        across, down = depth[None, :], depth[:, None]
        left = tl.load(a + rows * k + across, mask=(rows < m) & (across < k), other=0.0)
        right = tl.load(b + down * n + columns, mask=(down < k) & (columns < n), other=0.0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total, mask=(rows < m) & (columns < n))


def _attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    length: tl.tensor,
    depth: tl.constexpr,
    block: tl.constexpr,
) -> None:
    lanes = tl.arange(0, block)
    offsets = (tl.program_id(1) * length + lanes[:, None]) * depth + tl.arange(0, depth)[None, :]
    first = block * tl.program_id(0)
    is_query = first + lanes[:, None] < length
    queries = tl.load(q + offsets + first * depth, mask=is_query, other=0.0)
    top = tl.full((block,), -float("inf"), tl.float32)
    total = tl.zeros((block,), tl.float32)
    sums = tl.zeros((block, depth), tl.float32)
    for start in range(0, length, block):
        is_key = start + lanes < length
        keys = tl.load(k + offsets + start * depth, mask=is_key[:, None], other=0.0)
        values = tl.load(v + offsets + start * depth, mask=is_key[:, None], other=0.0)
        scores = tl.dot(queries, tl.trans(keys)) * (1.44269504 / depth**0.5)
        scores = tl.where(is_key[None, :], scores, -float("inf"))
        next_top = tl.maximum(top, tl.max(scores, 1))
        weights, decay = tl.exp2(scores - next_top[:, None]), tl.exp2(top - next_top)
        total = total * decay + tl.sum(weights, 1)
        sums = tl.dot(weights.to(values.dtype), values, sums * decay[:, None])
        top = next_top
    tl.store(out + offsets + first * depth, sums / total[:, None], mask=is_query)


@dataclass(frozen=True)
class BoundKernel:
    kernel: Any
    grid: tuple[int, ...]
    arguments: tuple[Any, ...]
    warps: int

    def compile(self) -> None:
        self.kernel.warmup(*self.arguments, grid=self.grid, num_warps=self.warps)

    def launcher(self) -> Callable[[], object]:
        return functools.partial(self.kernel[self.grid], *self.arguments, num_warps=self.warps)


def bind(example: str, *tensors: torch.Tensor) -> BoundKernel:
    """The Triton kernel for `example`, on its inputs and its output."""
    if example == "add":
        size = tensors[0].numel()
        return BoundKernel(triton.jit(_add), (triton.cdiv(size, 1024),), (*tensors, size, 1024), 4)
    if example == "softmax":
        rows, width = tensors[0].shape
        block = triton.next_power_of_2(width)
        return BoundKernel(triton.jit(_softmax), (rows,), (*tensors, width, block), 8)
    if example == "attention":
        batch, heads, length, depth = tensors[0].shape
        blocks = triton.cdiv(length, 128), batch * heads
        return BoundKernel(triton.jit(_attention), blocks, (*tensors, length, depth, 128), 8)
    (m, k), (_, n) = tensors[0].shape, tensors[1].shape
    grid = triton.cdiv(m, 128), triton.cdiv(n, 256)
    return BoundKernel(triton.jit(_matmul), grid, (*tensors, m, n, k, 128, 256, 64), 8)
