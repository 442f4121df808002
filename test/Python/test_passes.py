"""Plugins, passes in Python and the check after each pass, on kernels that Python launches."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tilec
from tilec import ir, passes

PACKAGES = Path(tilec.__file__).parents[1]


@pytest.fixture(autouse=True)
def _own_reproducers(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))


@tilec.kernel
def add(x, y, out):
    out[...] = x + y


def add_to_sub(module):
    builder = ir.Builder(module)
    for op in module.walk("tile.add"):
        builder.insert_before(op)
        op.result.replace_all_uses_with(builder.create("tile.sub {}, {}", *op.operands).result)
        op.erase()


def call(run=lambda *args: add(*args)):
    out = np.zeros(37, "f")
    run(np.full(37, 5, "f"), np.full(37, 3, "f"), out)
    return set(out)


@pytest.fixture(params=["cpu", "npu", "cuda"])
def launch(request, on_gpu):
    if request.param == "cuda":
        run = on_gpu()
        return lambda *args: run(add, *args)
    return add.npu if request.param == "npu" else add


@pytest.mark.parametrize("slot", ["source", "scheduled", "masked"])
def test_a_slot_holds_only_inside_its_block(slot, launch):
    assert call(launch) == {8}
    with passes.slots(**{slot: add_to_sub}):
        assert call(launch) == {2}
    assert call(launch) == {8}


def test_a_pass_may_read_the_lowered_form(launch):
    names = []
    with passes.slots(lowered=lambda module: names.extend(op.name for op in module.walk())):
        assert call(launch) == {8}
    assert "tile.kernel" in names
    assert "tile.load" not in names


def test_a_registered_pass_has_a_name_in_pipelines():
    assert passes.register(add_to_sub) == "add-to-sub"
    x = np.zeros(4, "f")
    assert "tile.sub" in str(add.ir(x, x, x.copy(), after="add-to-sub,cse"))
    with passes.slots(masked="add-to-sub"):
        assert "sub.rn.f32" in add.ptx(x, x, x.copy())


def test_ir_after_a_pass_has_its_target_and_the_earlier_slots():
    arrays = [np.zeros(4, "f") for _ in range(3)]
    with passes.slots(scheduled=add_to_sub):
        assert "tile.sub" in str(add.ir(*arrays, after="tile-masking"))
        assert "tile.sub" not in str(add.ir(*arrays, after="tile-tiling"))
    assert 'target = "cpu"' in str(add.ir(*arrays, after="tile-vectorize"))
    assert 'target = "npu"' in str(add.ir(*arrays, after="tile-synchronize"))
    assert 'target = "npu"' in str(add.npu.ir(*arrays, after="tile-tiling"))


def test_the_check_names_a_python_pass(launch, tmp_path):
    with passes.check_each():
        assert call(launch) == {8}
        with passes.slots(masked=add_to_sub), pytest.raises(tilec.Error) as caught:
            call(launch)
    message = str(caught.value)
    assert "pass 'add-to-sub' changes the result of @add" in message
    assert "element [0] is 2, expected 8" in message
    assert "input x: f32[37] = [5, 5," in message
    (reproducer,) = tmp_path.glob("tile-reproducer-*.mlir")
    assert str(reproducer) in message


def test_a_fault_of_the_source_is_blamed_on_no_pass():
    program = ir.Program("""
        tile.kernel @k(%x: view<f32[N]>) threads [1] {
          %v = tile.buffer_load %x[N]
          tile.buffer_store %v, %x[0]
        }""")
    with passes.check_each(), pytest.raises(tilec.Error, match="before any pass"):
        program(np.zeros(3, "f"))


def raises(module):
    raise ValueError("my own words")


def returns(module):
    return module.run("cse")


def breaks(module):
    (store,) = module.walk("tile.store")
    store.set_operand(1, store.operands[0])


def cse(module):
    pass


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"source": raises}, "(?s)pass 'raises' raised an exception.*my own words"),
        ({"source": returns}, "must edit its module in place"),
        ({"source": breaks}, "(?s)pass 'breaks'.*tile.store"),
        ({"source": cse}, "already a pass named 'cse'"),
        ({"source": "nope"}, "bad pipeline 'nope'"),
        ({"early": "cse"}, "unknown slot 'early'"),
    ],
)
def test_a_bad_pass_is_an_error_and_leaves_nothing_behind(given, message):
    with pytest.raises(tilec.Error, match=message), passes.slots(**given):
        call()
    assert call() == {8}


WITH_PLUGIN = """
import sys, numpy as np
from tilec import ir, passes
program = ir.Program("tile.kernel @k(%x: view<f32[N]>) { %v = tile.load %x tile.store %v, %x }")
for path in sys.argv[1:]:
    passes.load_plugin(path)
program(np.ones(9, "f"))
print("0.125" in str(ir.parse(open("scale.mlir").read()).run("tile-to-threads")))
"""


def run_python(folder, script, *arguments):
    env = {**os.environ, "PYTHONPATH": str(PACKAGES), "TILE_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)


@pytest.fixture
def plugin(tmp_path):
    shutil.copy(Path(__file__).parents[2] / "examples/plugin/scale.mlir", tmp_path)
    return Path(shutil.copy(PACKAGES.parent / "lib/DivToMul.so", tmp_path))


def test_the_content_of_a_plugin_is_in_the_key_of_the_cache(plugin, tmp_path):
    def run(*plugins):
        printed = run_python(tmp_path, WITH_PLUGIN, *plugins).stdout.strip()
        return printed, sum(path.is_file() for path in (tmp_path / "cache").rglob("*"))

    assert run() == ("False", 1)
    assert run(plugin) == ("True", 2)
    assert run(plugin) == ("True", 2)
    plugin.write_bytes(plugin.read_bytes() + b"\0")
    assert run(plugin) == ("True", 3)
    assert run() == ("False", 3)


def test_a_rebuilt_plugin_is_refused(plugin, tmp_path):
    script = """
from tilec import passes
passes.load_plugin("DivToMul.so")
with open("DivToMul.so", "ab") as file: file.write(b"0")
passes.load_plugin("DivToMul.so")
"""
    assert "has changed since this process loaded it" in run_python(tmp_path, script).stderr
