"""Options, falling back, and living beside Inductor in one process."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch._dynamo.utils import counters
from torch._inductor.utils import run_and_get_code

import tilec
from tilec import ir, passes

ROOT = Path(__file__).parents[2]
X = torch.linspace(0.5, 9, 600).view(20, 30)


def get_code(function, *args, **how):
    torch.compiler.reset()
    found, sources = run_and_get_code(torch.compile(function, **how), *args)
    torch.testing.assert_close(found, function(*args))
    return "".join(sources)


def test_the_package_does_not_import_pytorch():
    code = "import sys, tilec, tilec.ir, tilec.language; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(tilec.__file__).parents[1])


def test_a_wheel_has_the_entry_point_of_the_build():
    assert "tilec" in torch.compiler.list_backends()
    declared = '[project.entry-points.torch_dynamo_backends]\ntilec = "tilec.torch:backend"'
    assert declared in (ROOT / "pyproject.toml").read_text()


def test_inductor_and_its_caches_are_left_alone(device):
    def function(x):
        return (x * 3).sum(1)

    x, settings = X.to(device), torch._inductor.config.get_config_copy()
    counters.clear()
    for _ in range(2):
        assert "tile.kernel" in get_code(function, x, backend="tilec")
        assert "tile.kernel" not in get_code(function, x)
    assert counters["inductor"]["fxgraph_cache_hit"] == 2
    assert torch._inductor.config.get_config_copy() == settings
    assert torch.compiler.config.cache_key_tag == ""


def test_a_backward_graph_is_ours_though_it_is_compiled_later(compiler, device):
    x = X.to(device, copy=True).requires_grad_()
    y = compiler(torch.sin)(x)
    assert len(compiler.kernels) == 1
    y.backward(x.detach())
    assert len(compiler.kernels) == 2
    torch.testing.assert_close(x.grad, x.cos() * x)


def test_a_kernel_falls_back_alone(compiler):
    def function(x):
        return (x.digamma() + 1).softmax(1), x.sum(0)

    torch.testing.assert_close(compiler(function)(X), function(X))
    (line,) = compiler.fallbacks
    assert re.fullmatch(r"a kernel falls back .*digamma.*: there is no operation 'digamma'", line)
    assert len(compiler.kernels) == 1


def test_a_graph_falls_back_if_inductor_lacks_the_kernel_too(compiler):
    def function(x):
        return x.digamma().cumsum(1)

    torch.testing.assert_close(compiler(function)(X), function(X))
    (line,) = compiler.fallbacks
    assert line.startswith("a graph falls back")


def test_a_kernel_that_the_compiler_refuses_falls_back(compiler, device):
    def refuse(module):
        raise tilec.Error("not today")

    with passes.slots(masked=refuse):
        found = compiler(lambda x: (x * 3).sum(1))(X.to(device))
    torch.testing.assert_close(found, (X.to(device) * 3).sum(1))
    (line,) = compiler.fallbacks
    assert "pass 'refuse' raised" in line


def test_saved_kernels_run_by_themselves(compiler, tmp_path):
    compiler.check(lambda x: x.softmax(1), X)
    (path,) = tmp_path.rglob("*.mlir")
    subprocess.run([ROOT / "build/bin/tile-run", path, "--target=cpu", "--check"], check=True)
    assert ir.translate(path.read_text(), "cubin").startswith(b"\x7fELF")


def test_kernels_are_saved_though_the_graph_is_cached(tmp_path):
    for _ in range(2):
        get_code(torch.exp, X, backend="tilec", options={"save_mlir": tmp_path})
        (path,) = tmp_path.glob("*.mlir")
        path.unlink()


def test_the_npu_is_asked_for_each_kernel():
    assert "npu=True" in get_code(torch.exp, X, backend="tilec", options={"npu": True})
    assert "npu=True" not in get_code(torch.exp, X, backend="tilec")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"save": "."}, "'save' is no option"), ({"cpp_wrapper": True}, "'cpp_wrapper' must be off")],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(Exception, match=message):
        torch.compile(torch.exp, backend="tilec", options=options)(X)


def test_cuda_graphs_replay(gpu):
    def function(x):
        return x.sum() * x.softmax(1)  # The sum needs a workspace.

    counters.clear()
    compiled = torch.compile(function, backend="tilec", mode="reduce-overhead")
    for _ in range(4):
        x = torch.rand(2048, 2048, device=gpu)
        torch.testing.assert_close(compiled(x), function(x), rtol=1e-4, atol=1e-4)
    assert counters["inductor"]["cudagraph_skips"] == 0


def test_a_gpu_kernel_takes_a_scalar_of_the_host(compiler, gpu):
    x, scale = X.to(gpu), torch.tensor(2.5)
    torch.testing.assert_close(compiler(torch.mul)(x, scale), x * scale)
    assert compiler.fallbacks == []


def test_the_manual_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/torch.md").read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
