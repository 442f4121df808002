"""The back end of `torch.compile(model, backend="tilec")`. See docs/torch.md."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import functools
import hashlib
import os
import pathlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch._inductor import compile_fx, config, cudagraph_trees, list_mode_options

from tilec._core import Error
from tilec.torch import _scheduling
from tilec.torch._calls import Options

__all__ = ["backend"]

# What Inductor would otherwise schedule by itself, or leave to code that only its generators have.
_SETTINGS = {
    "split_reductions": False,
    "online_softmax": False,
    "combo_kernels": False,
    "benchmark_fusion": False,
    "triton.mix_order_reduction": False,
    "triton.nested_reduction": False,
    "triton.native_matmul": False,
    "triton.tiling_prevents_pointwise_fusion": False,
    "triton.tiling_prevents_reduction_fusion": False,
}
_OTHER_WRAPPERS = "cpp_wrapper", "fx_wrapper"


def backend(
    graph: torch.fx.GraphModule,
    inputs: Sequence[Any],
    *,
    mode: str | None = None,
    options: Mapping[str, Any] | None = None,
    name: str | None = None,
) -> Any:
    """Compiles a graph as Inductor does, but with Tile's kernels.

    The `options` are `save_mlir`, `npu`, `interpret`, and those of Inductor.
    """
    ours, patches = _split_options({**list_mode_options(mode or "default"), **(options or {})})
    _scheduling.install()
    # A backward graph is compiled when it is first run, so `_compile` enters this again.
    with _compiling(ours):
        inner = functools.partial(_compile, ours, torch.compiler.config.cache_key_tag)
        return compile_fx.compile_fx(graph, inputs, inner_compile=inner, config_patches=patches)


# What `torch.compiler.reset` calls.
vars(backend)["reset"] = cudagraph_trees.reset_cudagraph_trees


def _split_options(given: Mapping[str, Any]) -> tuple[Options, dict[str, Any]]:
    patches = {key.replace("-", "_"): value for key, value in given.items()}
    names = [field.name for field in dataclasses.fields(Options)]
    ours = {key: patches.pop(key) for key in names if key in patches}
    if folder := ours.pop("save_mlir", None):
        ours["save_mlir"] = os.fspath(pathlib.Path(folder).resolve())
        # A graph from the cache would generate no kernels.
        patches["fx_graph_cache"] = patches["fx_graph_remote_cache"] = False
    for key in patches.keys() - config._config.keys():
        raise Error(f"'{key}' is no option of Inductor, nor one of {', '.join(names)}")
    for key in _OTHER_WRAPPERS:
        if patches.get(key, getattr(config, key, False)):
            raise Error(f"Tile's kernels are called from Python, so '{key}' must be off")
    return Options(**ours), patches


@functools.cache
def _hash_sources() -> str:
    package = pathlib.Path(__file__).parents[1]
    sources = b"".join(path.read_bytes() for path in sorted(package.rglob("*.py")))
    return hashlib.sha256(sources).hexdigest()


@contextlib.contextmanager
def _compiling(options: Options, tag: str | None = None) -> Iterator[None]:
    """The tag keeps our graphs apart from Inductor's own, in the caches that they share."""
    tag = tag or f"{torch.compiler.config.cache_key_tag} tilec {_hash_sources()} {options}"
    settings = {key: value for key, value in _SETTINGS.items() if key in config._config}
    token = _scheduling.active.set(options)
    try:
        with config.patch(settings), torch.compiler.config.patch(cache_key_tag=tag):
            yield
    finally:
        _scheduling.active.reset(token)


def _compile(
    options: Options, tag: str, graph: torch.fx.GraphModule, *args: Any, **more: Any
) -> Any:
    spare = copy.deepcopy(graph.graph)  # Compiling rewrites it.
    try:
        with _compiling(options, tag):
            return compile_fx.compile_fx_inner(graph, *args, **more)
    except Exception as error:
        cause = getattr(error, "inner_exception", error)
        if not isinstance(cause, _scheduling.GraphFallback):
            raise
        _scheduling.log.warning("a graph falls back to Inductor: %s", cause)
    graph.graph = spare
    with _compiling(options, tag):
        _scheduling.active.set(None)
        return compile_fx.compile_fx_inner(graph, *args, **more)
