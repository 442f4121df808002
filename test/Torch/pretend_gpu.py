"""Takes a graph of CPU tensors through all that a GPU's would meet, on a machine that has none.

Inductor lowers and fuses otherwise for a GPU. So it gets fake CUDA tensors, and the module that it
writes is edited to allocate on the host. The kernels are lowered to threads, and interpreted.
"""

import contextlib
import re
from unittest import mock

import torch
from torch._guards import detect_fake_mode
from torch._inductor import compile_fx
from torch._inductor.codecache import PyCodeCache
from torch._inductor.runtime.hints import DeviceProperties
from torch.utils import _pytree as pytree

from tilec import _programs

GPU = torch.device("cuda", 0)
H100 = DeviceProperties(
    type="cuda", index=0, multi_processor_count=132, cc=90, major=9, warp_size=32
)
EDITS = {
    r"empty_strided_cuda\(": "torch._C._dynamo.guards._empty_strided_cpu(",
    r"with torch.cuda._DeviceGuard\(0\)": "if True",
    r"torch.cuda.set_device\(0\)": "pass",
    r"type='cuda', index=0": "type='cpu'",
}
_compile, _write, _load = compile_fx.compile_fx_inner, PyCodeCache.write, _programs.load


def _write_edited(source, *args, **keywords):
    for old, new in EDITS.items():
        source = re.sub(old, new, source)
    return _write(source, *args, **keywords)


def _compile_moved(graph, inputs, **keywords):
    def move(x):
        return torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device=GPU)

    with (
        mock.patch.object(PyCodeCache, "write", _write_edited),
        mock.patch.object(DeviceProperties, "create", return_value=H100),
        mock.patch("torch.cuda.get_device_capability", return_value=(9, 0)),
        mock.patch.object(compile_fx, "_check_triton_bf16_support", return_value=None),
        mock.patch("torch.cuda.current_device", return_value=0),
        mock.patch("torch._inductor.scheduler.has_triton", return_value=True),
        torch._inductor.config.patch(compile_threads=1, fx_graph_cache=False),
    ):
        with detect_fake_mode(inputs):
            inputs = pytree.tree_map_only(torch.Tensor, move, list(inputs))
            for node in graph.graph.nodes:
                node.args, node.kwargs = torch.fx.node.map_aggregate(
                    (node.args, node.kwargs), lambda x: GPU if isinstance(x, torch.device) else x
                )
                if "val" in node.meta:
                    node.meta["val"] = pytree.tree_map_only(torch.Tensor, move, node.meta["val"])
        graph.recompile()
        return _compile(graph, inputs, **keywords)


def _load_lowered(text, *_):
    return _load(text, "interpreter", "", "tile-to-threads")


@contextlib.contextmanager
def pretending():
    with (
        mock.patch.object(compile_fx, "compile_fx_inner", _compile_moved),
        mock.patch.object(_programs, "load", _load_lowered),
    ):
        yield
