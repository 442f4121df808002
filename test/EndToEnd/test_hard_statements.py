"""Statements of kinds that have gone wrong in other tile compilers."""

import numpy as np
import pytest

from tile_capi import Program, TileError


def test_large_grid(stage):
    source = """
    tile.kernel @f(%y: view<i32[N]>) grid [1, N] threads [1] {
      %old = tile.buffer_load %y[program.y]
      %step = tile.index program.y + grid.y
      %new = tile.add %old, %step
      tile.buffer_store %new, %y[program.y]
    }"""
    y = np.zeros(65537, np.int32)
    stage.run(source, y)
    np.testing.assert_array_equal(y, np.arange(65537) + 65537)


@pytest.mark.parametrize("hint", ["", "unroll", "unroll by 2"])
def test_loop_variable_in_a_helper(stage, hint):
    source = f"""
    tile.func @wrap(%i: index) -> index {{
      %size = tile.constant 128
      %rest = tile.mod %i, %size
      tile.return %rest
    }}
    tile.kernel @f(%y: view<i32[7]>) {{
      tile.for %i = 0 to 512 step 78 {hint} {{
        %rest = tile.call @wrap(%i) : index
        tile.buffer_store %rest, %y[%i floordiv 78]
      }}
    }}"""
    y = np.full(7, -1, np.int32)
    stage.run(source, y)
    assert y.tolist() == [i % 128 for i in range(0, 512, 78)]


UNPACK = """
tile.kernel @f(%x: view<ui64[32]>, %y: view<ui16[32, 5]>) threads [32] {
  %word = tile.buffer_load %x[thread.x]
  %a, %b, %c, %d = tile.asm "mov.b64 {%0, %1, %2, %3}, %4;" ins(%word) : ui16, ui16, ui16, ui16
  %wide = tile.cast %a : ui32
  %sum = tile.asm blackbox "{ .reg .b32 t; mov.u32 t, %laneid; add.u32 {}, t, {}; }"
      ins(%wide) : ui32
  tile.buffer_store %a, %y[thread.x, 0]
  tile.buffer_store %b, %y[thread.x, 1]
  tile.buffer_store %c, %y[thread.x, 2]
  tile.buffer_store %d, %y[thread.x, 3]
  tile.buffer_store %sum, %y[thread.x, 4]
}"""


def test_asm_with_packed_outputs_and_a_black_box(cuda, rng):
    x, y = rng.integers(0, 2**64, 32, np.uint64), np.zeros((32, 5), np.uint16)
    cuda.run(UNPACK, x, y)
    np.testing.assert_array_equal(y[:, :4], x.view(np.uint16).reshape(32, 4))
    np.testing.assert_array_equal(y[:, 4], y[:, 0] + np.arange(32, dtype=np.uint16))


def test_asm_that_names_a_missing_operand():
    with pytest.raises(TileError, match=r":4:\d+: error: .* names %5, but there are 5 operands"):
        Program(UNPACK.replace("%4;", "%5;"), target="interpreter")


def test_too_large_a_tile_lists_each_buffer():
    source = """
    tile.kernel @f(%a: view<f32[128, 256]>, %b: view<f32[256, 128]>, %c: view<f32[128, 128]>)
        threads [1] {
      %rows = tile.declare shared : view<f32[128, 256]>
      %columns = tile.declare shared : view<f32[256, 128]>
      tile.for %i = 0 to 128 {
        %x = tile.buffer_load %a[%i, 0]
        tile.buffer_store %x, %rows[%i, 0]
        tile.buffer_store %x, %columns[0, %i]
      }
    }"""
    with pytest.raises(TileError, match="take 262144 bytes, but sm_90a has 232448") as error:
        Program(source, target="interpreter").translate("ptx")
    for line in (4, 5):
        error.match(rf":{line}:\d+: note: this buffer takes 131072 bytes")


def test_a_chosen_block_shrinks_to_fit_shared_memory(stage):
    source = """
    tile.kernel @k(%y: view<i64>) meta [ROWS] threads [1] {
      %stage = tile.declare shared : view<index[ROWS, 256]>
      %rows = tile.index ROWS
      tile.buffer_store %rows, %stage[ROWS - 1, 255]
      %v = tile.buffer_load %stage[ROWS - 1, 255]
      tile.store %v, %y
    }"""
    y = np.zeros((), np.int64)
    stage.run(source, y)
    # The CPU has room for the largest.
    assert y == (1024 if stage.is_for_cpu else 64)
