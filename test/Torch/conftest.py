"""Tests of the torch.compile back end. They run in build/venv-torch, which has PyTorch."""

import logging

import pytest
import torch
from torch.utils import _pytree as pytree

import pretend_gpu
import tilec


@pytest.fixture(scope="session", autouse=True)
def _own_caches(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in "TILE_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR":
            patch.setenv(name, str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def _fresh_start():
    torch.compiler.reset()
    torch.manual_seed(0)


@pytest.fixture
def gpu():
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return "cuda"


@pytest.fixture
def pretended_gpu():
    if torch.cuda.is_available():
        pytest.skip("there is a real GPU to test on")
    with pretend_gpu.pretending():
        yield


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return request.getfixturevalue("gpu") if request.param == "cuda" else "cpu"


class Compiler:
    """torch.compile with our back end, which keeps the kernels and the fallbacks that it logs."""

    def __init__(self, folder, log):
        self._folder, self._log = folder, log

    def __call__(self, function, dynamic=False, mode=None, **options):
        options = {
            "save_mlir": self._folder,
            **torch._inductor.list_mode_options(mode or "default"),
            **options,
        }
        return torch.compile(function, backend="tilec", dynamic=dynamic, options=options)

    @property
    def kernels(self):
        return [path.read_text() for path in sorted(self._folder.glob("*.mlir"))]

    @property
    def fallbacks(self):
        return [record.getMessage() for record in self._log.records if record.name == "tilec.torch"]

    def check(self, function, *args, device="cpu", **options):
        """Compares the results with eager's, and what becomes of the arguments."""

        def run(one):
            given = pytree.tree_map_only(torch.Tensor, lambda x: x.to(device, copy=True), args)
            return one(*given), given

        found = run(self(function, **options))
        tilec.synchronize()
        torch.testing.assert_close(found, run(function), equal_nan=True)
        assert self.kernels
        assert self.fallbacks == []


@pytest.fixture
def compiler(tmp_path, caplog):
    caplog.set_level(logging.WARNING, "tilec.torch")
    return Compiler(tmp_path / "kernels", caplog)
