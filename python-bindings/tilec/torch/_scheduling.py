"""Takes the place of Inductor's kernel generator, while a graph of ours is compiled."""

from __future__ import annotations

import contextvars
import functools
import logging
import textwrap
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import torch
from torch._inductor import lowering
from torch._inductor.codegen import common
from torch._inductor.codegen.common import BackendFeature
from torch._inductor.codegen.simd import SIMDScheduling
from torch._inductor.scheduler import FusedSchedulerNode, SchedulerNode
from torch._inductor.virtualized import V

from tilec._core import Error
from tilec.torch import _calls
from tilec.torch._calls import Options
from tilec.torch._sizes import Untranslatable
from tilec.torch._space import find_collectives
from tilec.torch._translate import Translation, name_of, translate

log = logging.getLogger("tilec.torch")
active: contextvars.ContextVar[Options | None] = contextvars.ContextVar("options", default=None)

# Each thread holds stand-ins for a kernel's arguments, which take memory.
_MOST_THREADS = 8
_LONGEST_REASON = 300
_FEATURES = {
    "INDIRECT_INDEXING",
    "MASKED_SCATTER_WITH_INDEX",
    "REDUCE_TO_SINGLE_ELEMENT",
    "SCAN",
    "SORT",
    "TUPLE_REDUCTION",
}
# PyTorch 2.11 does not pass on where the boundaries start in their buffer, so results are wrong.
if hasattr(lowering, "_bucketize_indices"):
    _FEATURES.add("BUCKETIZE")


class GraphFallback(Exception):
    """Inductor cannot take over a node either, as it would not have lowered the graph so."""


def install() -> None:
    """Inductor has one generator for each device. Ours steps in only where `active` is set."""
    common.init_backend_registration()
    for device in "cpu", "cuda":
        entry = common.device_codegens[device]
        if getattr(entry.scheduling, "func", None) is not _choose:
            entry.scheduling = functools.partial(_choose, entry.scheduling)


def _choose(default: Callable[[Any], Any], scheduler: Any) -> Any:
    options = active.get()
    return Scheduling(scheduler, default(scheduler), options) if options else default(scheduler)


def _is_made_of_loops(node: Any) -> bool:
    return type(node) in (SchedulerNode, FusedSchedulerNode) and not node.is_template()


class Scheduling(SIMDScheduling):  # type: ignore[misc]
    """Fuses as Inductor does for a GPU, on any device."""

    def __init__(self, scheduler: Any, default: Any, options: Options) -> None:
        super().__init__(scheduler)
        self._default, self._options = default, options
        self._kernels: dict[Any, Translation | Exception] = {}

    def get_backend_features(self, device: torch.device) -> set[Any]:
        ours = {feature for feature in BackendFeature if feature.name in _FEATURES}
        theirs = set(self._default.get_backend_features(device))
        return ours | (theirs & {BackendFeature.TRITON_TEMPLATES})

    def can_fuse(self, first: Any, second: Any) -> bool:
        is_plain = not first.is_template() and not second.is_template()
        return is_plain and bool(super().can_fuse(first, second))

    can_fuse_vertical = can_fuse_horizontal = can_fuse

    def codegen_node(self, node: Any) -> None:
        if node not in self._kernels:
            others = (one for one in self.scheduler.nodes if one.get_device() == node.get_device())
            self._prepare([node, *filter(_is_made_of_loops, others)])
        kernel = self._kernels[node]
        if isinstance(kernel, Exception):
            self._fall_back(node, kernel)
            return
        V.graph.removed_buffers.update(sorted(kernel.local))
        for part in node.get_nodes():
            part.mark_run()
        _calls.write_call(kernel, node.get_device(), self._options)
        self.scheduler.free_buffers()

    def _prepare(self, nodes: Sequence[Any]) -> None:
        """Compiles all at once. That uses the cores, and a refusal comes in time to fall back."""
        jobs: dict[str, Future[None]] = {}
        threads = min(torch._inductor.config.compile_threads or _MOST_THREADS, _MOST_THREADS)
        with ThreadPoolExecutor(threads) as pool:
            for node in dict.fromkeys(nodes):
                try:
                    kernel = self._kernels[node] = translate(node.get_nodes())
                    if kernel.text not in jobs:
                        job = _calls.prepare_compile(kernel, node.get_device(), self._options)
                        jobs[kernel.text] = pool.submit(job)
                # Inductor's IR changes with each release, and the model should run all the same.
                except Exception as error:
                    self._kernels[node] = error
        for node in nodes:
            if isinstance(found := self._kernels[node], Translation):
                try:
                    jobs[found.text].result()
                except Error as error:
                    self._kernels[node] = error

    def _fall_back(self, node: Any, reason: Exception) -> None:
        parts, device = node.get_nodes(), node.get_device()
        why = str(reason) if isinstance(reason, Untranslatable | Error) else repr(reason)
        message = f"{name_of(parts)}: {textwrap.shorten(why, _LONGEST_REASON)}"
        log.debug("%s", message, exc_info=reason)
        features = {feature.name.lower() for feature in self._default.get_backend_features(device)}
        if any(find_collectives(part) - features for part in parts):
            raise GraphFallback(message)
        log.warning("a kernel falls back to Inductor: %s", message)
        if device.type != "cpu":
            self._default.codegen_node(node)
            return
        # The generator of C++ fuses by other rules, so it gets one node at a time.
        for part in parts:
            part.group = device, self._default.group_fn(part.get_ranges())
            self._default.codegen_node(part)
            self._default.flush()

    def codegen_template(self, template: Any, *others: Any, **keywords: Any) -> Any:
        template.group = template.get_device(), self._default.group_fn(template.get_ranges())
        return self._default.codegen_template(template, *others, **keywords)

    def codegen_sync(self) -> None:
        self._default.codegen_sync()

    def flush(self) -> None:
        self._default.flush()
