"""Runs PyTorch's OpInfo samples through the torch.compile back end, and compares with eager.

It prints how many samples end in each way, and then each exception with its cause.
"""

from __future__ import annotations

import argparse
import collections
import contextlib
import itertools
import json
import logging.handlers
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "build/python"))

import torch
from torch.testing._internal import common_methods_invocations as database
from torch.utils import _pytree as pytree

# OpInfo has classes for elementwise ops and for most reductions. The rest go by name.
_BY_NAME = {
    "elementwise": "where clamp lerp addcmul addcdiv masked_fill nn.functional.gelu",
    "reduction": """max min aminmax var_mean std_mean logsumexp softmax log_softmax norm sum_to_size
        nn.functional.layer_norm nn.functional.group_norm nn.functional.cross_entropy
        nn.functional.max_pool2d nn.functional.avg_pool2d""",
    "scan": "cumsum cumprod cummax cummin logcumsumexp sort argsort msort",
    "indexing": """__getitem__ gather take take_along_dim index_select index_add index_copy
        index_fill index_put index_reduce scatter scatter_add scatter_reduce masked_scatter
        select_scatter slice_scatter diagonal_scatter as_strided_scatter bucketize searchsorted cat
        stack flip roll repeat tril triu unfold_copy diag_embed constant_pad_nd nn.functional.pad
        nn.functional.embedding nn.functional.one_hot nn.functional.interpolate""",
}
_PASSED, _NO_KERNEL = "passed", "passed, with no kernel to generate"
# Those of Inductor's own OpInfo tests for f32, and wider ones for narrower types.
_TOLERANCES = {
    torch.float32: {"rtol": 1.3e-5, "atol": 1.5e-5},
    torch.float16: {"rtol": 2e-3, "atol": 2e-3},
    torch.bfloat16: {"rtol": 1.6e-2, "atol": 1.6e-2},
}


def family_of(op: Any) -> str | None:
    if op.name.startswith("jiterator"):
        return None
    if isinstance(op, database.UnaryUfuncInfo | database.BinaryUfuncInfo):
        return "elementwise"
    if isinstance(op, database.ReductionOpInfo):
        return "reduction"
    return next((family for family, names in _BY_NAME.items() if op.name in names.split()), None)


@contextlib.contextmanager
def _fallbacks() -> Iterator[list[logging.LogRecord]]:
    handler, log = logging.handlers.BufferingHandler(1000), logging.getLogger("tilec.torch")
    log.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        log.removeHandler(handler)


def _evaluate(function: Any, sample: Any, backward: bool, widen: bool = False) -> list[Any]:
    """The results, and perhaps the gradients, from copies of the sample's tensors."""

    def copy(x: torch.Tensor) -> torch.Tensor:
        is_narrow = widen and x.dtype in (torch.float16, torch.bfloat16)
        return (x.float() if is_narrow else x).detach().requires_grad_(x.requires_grad)

    args, keywords = pytree.tree_map_only(
        torch.Tensor, copy, ((sample.input, *sample.args), sample.kwargs)
    )
    results: list[Any] = pytree.tree_leaves(function(*args, **keywords))
    outputs = [x for x in results if getattr(x, "requires_grad", False)]
    if backward and outputs:
        inputs = [x for x in pytree.tree_leaves(args) if getattr(x, "requires_grad", False)]
        seeds = [(torch.arange(x.numel()) % 5 - 1).to(x).view(x.shape) for x in outputs]
        results += torch.autograd.grad(outputs, inputs, seeds, materialize_grads=True)
    return results


def _find_fault(op: Any, sample: Any, settings: argparse.Namespace, **how: Any) -> str | None:
    def function(*args: Any, **keywords: Any) -> Any:
        return op.op(*args, **keywords)

    torch.compiler.reset()
    compiled = torch.compile(function, fullgraph=True, dynamic=settings.dynamic, **how)
    try:
        found = _evaluate(compiled, sample, settings.backward)
    except Exception as error:
        return _summarize(error)
    # Compiled code keeps 16-bit floats in f32, so it may be closer to that than to eager.
    for widen in False, True:
        try:
            expected = _evaluate(function, sample, settings.backward, widen)
            for ours, theirs in zip(found, expected, strict=True):
                limits = _TOLERANCES.get(getattr(ours, "dtype", None), {})
                theirs = theirs.to(ours.dtype) if widen and limits else theirs
                torch.testing.assert_close(ours, theirs, equal_nan=True, **limits)
            return None
        except (AssertionError, RuntimeError) as error:
            fault = _summarize(error)
    return fault


def _summarize(error: Exception) -> str:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return f"{type(error).__name__}: {' '.join(lines[:3])[:240]}"


def run_sample(op: Any, sample: Any, settings: argparse.Namespace) -> tuple[str, str]:
    """How it ends, and why."""
    try:
        _evaluate(op.op, sample, settings.backward)
    except Exception as error:
        return "eager PyTorch raises", _summarize(error)
    with tempfile.TemporaryDirectory() as folder, _fallbacks() as fallbacks:
        options = {"save_mlir": folder, **settings.options}
        fault = _find_fault(op, sample, settings, backend="tilec", options=options)
        has_kernels = any(Path(folder).iterdir())
    if fault and _find_fault(op, sample, settings):
        return "default torch.compile fails too", fault
    if fault:
        return "failed", fault
    if fallbacks:
        return "passed by falling back", fallbacks[0].getMessage().split(": ", 2)[-1]
    return _PASSED if has_kernels else _NO_KERNEL, ""


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtypes", nargs="+", default=["float32"], metavar="TYPE")
    parser.add_argument("--families", nargs="+", choices=list(_BY_NAME), default=list(_BY_NAME))
    parser.add_argument("--only", type=re.compile, default="", metavar="REGEX", help="of op names")
    parser.add_argument("--samples", type=int, metavar="N", help="at most N of each op, spread out")
    parser.add_argument("--backward", action="store_true", help="also compare gradients")
    parser.add_argument("--dynamic", action="store_true", help="compile for symbolic sizes")
    parser.add_argument("--options", type=json.loads, default={}, metavar="JSON")
    return parser.parse_args()


def _samples(op: Any, dtype: torch.dtype, settings: argparse.Namespace) -> list[Any]:
    device = torch.device(settings.device).type
    if not op.supports_dtype(dtype, device):
        return []
    has_gradient = op.supports_autograd and dtype in op.supported_backward_dtypes(device)
    torch.manual_seed(0)
    found = list(op.sample_inputs(settings.device, dtype, settings.backward and has_gradient))
    count = min(settings.samples or len(found), len(found))
    return [found[(2 * n + 1) * len(found) // (2 * count)] for n in range(count)]


def main() -> None:
    settings = _parse_arguments()
    warnings.simplefilter("ignore")
    counts: collections.Counter[tuple[str, str]] = collections.Counter()
    causes = collections.defaultdict(list)
    for op, type_name in itertools.product(database.op_db, settings.dtypes):
        family, name = family_of(op), f"{op.full_name} {type_name}"
        if family not in settings.families or not settings.only.search(op.full_name):
            continue
        for sample in _samples(op, getattr(torch, type_name), settings):
            outcome, cause = run_sample(op, sample, settings)
            print(f"{name}: {outcome} {cause}", file=sys.stderr, flush=True)
            counts[outcome, str(family)] += 1
            if cause:
                causes[outcome, name].append(cause)

    print(f"PyTorch {torch.__version__}, {settings.device}: {counts.total()} samples")
    for outcome in sorted({outcome for outcome, _ in counts}):
        each = {family: counts[outcome, family] for family in settings.families}
        print(f"{sum(each.values()):6} {outcome}: {each}")
    for (outcome, name), found in sorted(causes.items()):
        print(f"{outcome}: {name}, {len(found)} samples: {found[0]}")
    sys.exit(any(outcome == "failed" for outcome, _ in counts))


if __name__ == "__main__":
    main()
