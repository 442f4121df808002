"""Grids whose rows run in order, and the workspaces through which those pass results."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from stages import CPU, Stage
from tile_capi import ROOT, Arguments, Program, Scalar, TileError

CENTER = (ROOT / "test/Tools/steps.mlir").read_text()
CORNER = """tile.kernel @f(%m: index, %n: index, %y: view<i64>) {
  %room = tile.declare global dynamic : view<i64[m, n]>
  %v = tile.index m + n
  tile.buffer_store %v, %room[m - 1, n - 1] protected
  %w = tile.buffer_load %room[m - 1, n - 1] protected
  tile.store %w, %y
}"""


def check_center(run, rng, count):
    x = rng.integers(-9, 10, count, np.int32)
    y = np.zeros_like(x)
    run(CENTER, x, y)
    assert np.array_equal(y, x - x.sum())


def corner(stage, m, n):
    y = np.full((), -1)
    stage.run(CORNER, Scalar(m, "index"), Scalar(n, "index"), y)
    return y


@pytest.mark.parametrize("count", [0, 1, 200])
def test_later_steps_see_earlier_ones(stage, rng, count):
    check_center(stage.run, rng, count)


def test_each_launch_has_its_own_workspaces(native):
    def launch(seed):
        for count in (300_000, 1000, 70_001):
            check_center(native.run, np.random.default_rng(seed), count)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(launch, range(8)))


def test_the_disk_cache_keeps_the_plan(native, rng, monkeypatch, tmp_path):
    def run(source, *arrays):
        Program(source, target=native.target).run(Arguments(*arrays))

    monkeypatch.setenv("TILE_CACHE_DIR", str(tmp_path))
    check_center(run, rng, 1000)
    check_center(run, rng, 1000)


def test_sizes_from_nothing_to_more_than_is_kept(native):
    assert corner(native, 1 << 62, 0) == 0
    assert corner(native, 3, 5) == 8
    assert corner(native, 1 << 13, 1 << 13) == 1 << 14
    with pytest.raises(TileError, match=f"{1 << 53} bytes of (its|the) workspaces"):
        corner(native, 1 << 25, 1 << 25)
    assert corner(native, 4, 5) == 9


@pytest.mark.parametrize("where", [Stage("unlowered", "interpreter"), CPU], ids=lambda s: s.name)
def test_impossible_sizes_are_refused(where):
    with pytest.raises(TileError, match="its workspaces are over the limit"):
        corner(where, 1 << 32, 1 << 32)
    with pytest.raises(TileError, match="a workspace has negative size -2"):
        corner(where, -2, -3)


def test_a_race_shows_after_reads_of_an_earlier_step():
    source = """tile.kernel @f(%x: view<i32>) grid [2, 2] steps [1, 2] {
      %v = tile.load %x
      %last = tile.test [program.x == 1]
      tile.if %last {
        tile.store %v, %x
      }
    }"""
    with pytest.raises(TileError, match=r"races with another program.*in program \(1, 1\)"):
        Stage("unlowered", "interpreter").run(source, np.zeros((), np.int32))


def test_a_first_launch_can_be_captured(cuda):
    torch = pytest.importorskip("torch")
    x, y = torch.zeros(2, 5000, dtype=torch.int32, device="cuda")
    graph, program = torch.cuda.CUDAGraph(), Program(CENTER, target="cuda")
    with torch.cuda.graph(graph):
        program.launcher(Arguments(x, y), stream=torch.cuda.current_stream().cuda_stream)()
    for _ in range(3):
        x.random_(10)
        graph.replay()
        assert torch.equal(y, x - x.sum().int())
