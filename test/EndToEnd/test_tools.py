"""The examples through the tools: each pass alone, each stage as text and bytecode, and ptxas."""

import re
import subprocess
from pathlib import Path

import pytest

from stages import PASSES
from tile_capi import ROOT

EXAMPLES = sorted((ROOT / "examples").glob("*.mlir"))
PORTABLE_EXAMPLES = [*EXAMPLES, ROOT / "examples/cuda/popcount.mlir"]


def tool(name, *arguments, source=b""):
    command = [ROOT / "build/bin" / name, *arguments]
    result = subprocess.run(command, input=source, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def each(examples):
    return pytest.mark.parametrize("example", examples, ids=lambda path: Path(path).stem)


@each(EXAMPLES)
@pytest.mark.parametrize("name", PASSES)
def test_a_pass_alone_leaves_ir_that_round_trips_and_runs(example, name):
    text = tool("tile-opt", example, f"--{name}")
    assert tool("tile-opt", source=text) == text
    for form in ("--emit-bytecode", "--mlir-print-op-generic"):
        assert tool("tile-opt", source=tool("tile-opt", form, source=text)) == text
    assert b"agree" in tool("tile-run", "-", "--lower", "--check", source=text)
    assert b".entry" in tool("tile-translate", "--to-ptx", "-", source=text)


@each(PORTABLE_EXAMPLES)
@pytest.mark.parametrize("arch", ["sm_80", "sm_90a"])
def test_ptxas_assembles(example, arch):
    assert tool("tile-translate", "--to-cubin", f"--arch={arch}", example).startswith(b"\x7fELF")


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("softmax", "M=32768,N=4096"), ("rmsnorm", "M=32768,N=5120"), ("layernorm", "M=131072,N=768")],
)
def test_tuned_rows_move_16_bytes_at_a_time(name, sizes):
    source = (ROOT / f"examples/{name}.mlir").read_bytes().replace(b"view<f32", b"view<bf16")
    ptx = tool("tile-translate", "--to-ptx", "--sizes", sizes, "-", source=source).decode()
    tuned = ptx.split(".entry")[1]
    assert set(re.findall(r"(?:ld|st)\.global(\S*)", tuned)) == {".v4.b32"}
