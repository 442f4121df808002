"""What ptxas makes of the matrix kernels. It reports their slowest faults only as information."""

import pathlib
import re
import shutil
import subprocess

import ml_dtypes
import numpy as np
import pytest

import matrix_kernels
from tilec import ir

ROOT = pathlib.Path(__file__).parents[2]


def aligned(*shape):
    """Its pages are never touched."""
    memory = np.empty(2 * np.prod(shape) + 256, "B")
    return np.ndarray(shape, ml_dtypes.bfloat16, memory, -memory.ctypes.data % 256)


def assert_runs_at_full_speed(ptx, folder):
    ptxas = shutil.which("ptxas") or shutil.which(ROOT / "build/cuda/nvidia/cu13/bin/ptxas")
    if not ptxas:
        pytest.skip("needs ptxas")
    assert "wgmma.mma_async" in ptx
    (folder / "kernel.ptx").write_text(ptx, encoding="utf-8")
    command = [ptxas, "--verbose", "-arch=sm_90a", "kernel.ptx"]
    report = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr
    assert set(re.findall(r"(\d+) bytes (?:stack frame|spill)", report)) == {"0"}, report
    # C7510 to C7515 say that wgmma is serialized, and C7508 that setmaxnreg is ignored.
    assert not re.search(r"Performance Loss|C75(08|1[0-5])", report), report


@pytest.mark.parametrize(
    "sizes", [(8192,) * 3, (4096,) * 3, (1024,) * 3, (16, 8192, 8192), (256, 256, 65536)], ids=str
)
def test_matmul(tmp_path, sizes):
    m, n, k = sizes
    ptx = matrix_kernels.matmul.ptx(aligned(m, k), aligned(k, n), aligned(m, n))
    assert_runs_at_full_speed(ptx, tmp_path)


@pytest.mark.parametrize("is_causal", [False, True])
def test_attention(tmp_path, is_causal):
    arrays = [aligned(4, 32, 4096, 128) for _ in range(4)]
    assert_runs_at_full_speed(matrix_kernels.attention.ptx(*arrays, is_causal), tmp_path)


def test_a_product_that_stays_pending_around_a_loop(tmp_path):
    source = (ROOT / "examples/cuda/hopper_matmul.mlir").read_text(encoding="utf-8")
    assert_runs_at_full_speed(ir.translate(source), tmp_path)
