"""The memory suite over whole tensors. No kernel states a block size or any other hint."""

# mypy: disable-error-code="valid-type"

import math
import sys
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "build/python"))

import tilec
import tilec.language as tl

EPSILON = 1e-5


@tilec.kernel
def add(a: Any, b: Any, c: Any) -> None:
    c = a + b


@tilec.kernel
def swiglu(a: Any, b: Any, c: Any) -> None:
    gate = a.to(tl.float32)
    c = gate * tl.sigmoid(gate) * b


@tilec.kernel
def bias_gelu(x: Any, bias: Any, y: Any) -> None:
    z = x.to(tl.float32) + bias
    y = 0.5 * z * (1 + tl.erf(z * math.sqrt(0.5)))


@tilec.kernel
def transposed_add(a: Any, b: Any, c: Any) -> None:
    c = a + b.T


@tilec.kernel
def to_channels_last(x: Any, y: Any) -> None:
    y = tl.permute(x, 0, 2, 3, 1)


@tilec.kernel
def rope(x: Any, cos: Any, sin: Any, y: Any) -> None:
    half = x.shape[-1] // 2
    a, b = x[..., :half].to(tl.float32), x[..., half:].to(tl.float32)
    y = tl.cat(a * cos - b * sin, a * sin + b * cos, dim=-1)


@tilec.kernel
def softmax(x: Any, y: Any, axis: tl.constexpr) -> None:
    z = x.to(tl.float32)
    weights = tl.exp(z - tl.max(z, axis, keep_dims=True))
    y = weights / tl.sum(weights, axis, keep_dims=True)


@tilec.kernel
def rmsnorm(x: Any, weight: Any, y: Any) -> None:
    z = x.to(tl.float32)
    mean_square = tl.sum(z * z, -1, keep_dims=True) / x.shape[-1]
    y = z * tl.rsqrt(mean_square + EPSILON) * weight


def _normalize(x: Any) -> Any:
    z = x.to(tl.float32)
    mean, variance = tl.moments(z, -1, keep_dims=True)
    return (z - mean) * tl.rsqrt(variance + EPSILON)


@tilec.kernel
def layernorm(x: Any, weight: Any, bias: Any, y: Any) -> None:
    y = _normalize(x) * weight + bias


@tilec.kernel
def groupnorm(x: Any, y: Any, groups: tl.constexpr) -> None:
    y = tl.reshape(_normalize(tl.reshape(x, x.shape[0], groups, -1)), x.shape)


@tilec.kernel
def cross_entropy(logits: Any, targets: Any, losses: Any) -> None:
    z = logits.to(tl.float32)
    top = tl.max(z, 1)
    log_sum = top + tl.log(tl.sum(tl.exp(z - top[:, None]), 1))
    losses = log_sum - logits[tl.arange(0, logits.shape[0]), targets]


@tilec.kernel
def total(x: Any, y: Any, axes: tl.constexpr) -> None:
    y = tl.sum(x, axes)


@tilec.kernel
def argmax(x: Any, y: Any) -> None:
    y = tl.argmax(x, -1)


@tilec.kernel
def cumsum(x: Any, y: Any, axis: tl.constexpr) -> None:
    y = tl.cumsum(x, axis)


@tilec.kernel
def sort(x: Any, y: Any) -> None:
    y = tl.sort(x, -1)


@tilec.kernel
def maxpool(x: Any, y: Any) -> None:
    """Windows of 3 by 3, at a stride of 2."""
    padded = tl.pad(x, ((0, 0), (0, 0), (1, 1), (1, 1)), other=-math.inf)
    y = tl.max(padded.unfold(2, 3, 2).unfold(3, 3, 2), (4, 5))
