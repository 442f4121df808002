"""Shows what an arrangement does, without compiling a kernel."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable, Iterable
from typing import Any

from tilec._tensor import arrange


def simulate_arrangement(
    arrangement: Callable[..., Any], tensors: Iterable[Any], device: Any = None
) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """For each arranged tensor, two of PyTorch's: its source, which holds each element's own
    row-major position, and what each program sees of that, with -1 in invalid lanes.

    All sizes must be integers. `device` defaults to the GPU, if there is one.
    """
    torch = importlib.import_module("torch")
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    sources, targets = [], []
    for view in arrange(arrangement, tensors):
        lanes = view.eval()
        if view.ndim:
            lanes = lanes.reshape(math.prod(view.shape), *lanes.shape[view.ndim :])
        sources.append(torch.as_tensor(view.source.eval(), device=device))
        targets.append(torch.as_tensor(lanes, device=device))
    return tuple(sources), tuple(targets)
