"""Pointers as data: as arguments, in memory, in variables, and cast."""

import numpy as np
import pytest

from arrays import Guarded
from stages import STAGES
from storage import TYPES, Typed, dtype_of
from tile_capi import Scalar, TileError

UNLOWERED = STAGES[0]

SHIFT = """
tile.kernel @shift(%x: ptr<f32, align 16>, %y: ptr<f32>, %n: index) grid [n ceildiv 512] {
  %v = tile.read %x[program.x * 512 + d0] if [program.x * 512 + d0 < n] : f32[512]
  %one = tile.constant 1
  %next = tile.add %v, %one
  tile.write %next, %y[program.x * 512 + d0] if [program.x * 512 + d0 < n]
}"""


def _aligned(values):
    room = np.zeros(values.size + 4, values.dtype)
    array = room[-room.ctypes.data % 16 // 4 :][: values.size].reshape(values.shape)
    array[...] = values
    return array


def test_a_pointer_takes_a_view_of_any_shape(stage, rng):
    x = _aligned(rng.standard_normal((7, 3, 37), np.float32))
    y = Guarded(np.zeros(x.size, np.float32))
    stage.run(SHIFT, x, y.array, Scalar(x.size, "index"))
    np.testing.assert_array_equal(y.array, x.ravel() + 1)
    y.assert_canaries_alive()
    stage.run(SHIFT, x, x, Scalar(x.size, "index"))
    np.testing.assert_array_equal(x.ravel(), y.array)


def test_a_launch_checks_pointers(stage):
    x, count = _aligned(np.zeros(16, np.float32)), Scalar(4, "index")
    with pytest.raises(TileError, match=r"x.address mod 16 == 0"):
        stage.run(SHIFT, x[1:], x.copy(), count)
    with pytest.raises(TileError, match="'y' may overlap argument 'x'"):
        stage.run(SHIFT, x, x[1:], count)
    with pytest.raises(TileError, match="expected type f32, found i32"):
        stage.run(SHIFT, x, x.view(np.int32), count)


def test_a_host_function_passes_views_and_pointers(stage):
    host = """
    tile.host @twice(%x: view<f32[N]>, %y: ptr<f32>) {
      %n = tile.index N
      tile.launch @shift(%x, %y, %n)
      tile.launch @shift(%y, %x, %n)
    }"""
    x, y = _aligned(np.arange(9, dtype=np.float32)), _aligned(np.zeros(9, np.float32))
    stage.run(SHIFT + host, x, y)
    np.testing.assert_array_equal(x, np.arange(9) + 2)


def test_a_table_of_pointers(stage):
    source = """
    tile.func @follow(%table: view<ptr<i32>[2]>, %i: index) -> ptr<i32> {
      %p = tile.buffer_load %table[%i]
      tile.return %p
    }
    tile.kernel @k(%a: view<i32[300]>, %b: view<i32[300]>, %table: view<ptr<i32>[2]>, %i: index) {
      %pa = tile.address %a
      %pb = tile.address %b
      %pt = tile.address %table
      tile.buffer_store %pa, %table[0]
      tile.write %pb, %pt[1]
      %from = tile.call @follow(%table, %i) : ptr<i32>
      %to = tile.read %pt[1 - %i] : ptr<i32>
      %v = tile.read %from[299 - d0] : i32[300]
      tile.write %v, %to[d0]
      %back = tile.load %b
      %twice = tile.add %back, %back
      tile.store %twice, %a
    }"""
    a, b = np.arange(300, dtype=np.int32), np.zeros(300, np.int32)
    stage.run(source, a, b, np.zeros(2, np.uint64), Scalar(0, "index"))
    np.testing.assert_array_equal(b, np.arange(300)[::-1])
    np.testing.assert_array_equal(a, 2 * b)


def test_a_cast_pointer_sees_the_bytes(stage, rng):
    source = """
    tile.kernel @k(%x: view<ui32[64]>, %bytes: view<ui8[256]>, %nibbles: view<f32[8]>) {
      %v = tile.load %x
      %flipped = tile.not %v
      tile.store %flipped, %x
      %p = tile.address %x
      %q = tile.cast %p : ptr<ui8>
      %w = tile.read %q[255 - d0] : ui8[256]
      tile.store %w, %bytes
      %address = tile.cast %p : i64
      %four = tile.constant 4
      %moved = tile.add %address, %four
      %r = tile.cast %moved : ptr<f4E2M1FN>
      %small = tile.read %r[d0] : f4E2M1FN[8]
      tile.store %small, %nibbles
    }"""
    x = rng.integers(0, 2**32, 64, np.uint32)
    expected, found, nibbles = ~x, np.zeros(256, np.uint8), np.zeros(8, np.float32)
    stage.run(source, x, found, nibbles)
    np.testing.assert_array_equal(found, expected.view(np.uint8)[::-1])
    codes = (expected[1] >> 4 * np.arange(8) & 15).astype(np.uint8)
    np.testing.assert_array_equal(nibbles, codes.view(dtype_of("f4E2M1FN")).astype(np.float32))


def test_casts_to_and_from_every_type(stage):
    lines = [
        f"""%n{i} = tile.cast %p : {name}
        %p{i} = tile.cast %n{i} : ptr<f64>
        tile.buffer_store %p{i}, %through[{i}]
        %m{i} = tile.cast %address : {name}
        tile.buffer_store %m{i}, %direct[{i}]"""
        for i, name in enumerate(TYPES)
    ]
    source = """
    tile.kernel @k(%address: ui64, %through: view<ptr<f64>[N]>, %direct: view<ui64[N]>) {
      %p = tile.cast %address : ptr<i8>
    """ + "\n".join([*lines, "}"])
    for address in (0, 4, 2**63 + 200):
        through, direct = np.ones((2, len(TYPES)), np.uint64)
        stage.run(source, Scalar(address, "ui64"), through, direct)
        np.testing.assert_array_equal(through, direct)
        assert through[TYPES.index("ui64")] == address


def test_pointers_in_variables_and_through_exits(stage):
    source = """
    tile.kernel @k(%x: view<i32[N]>) threads [1] {
      %start = tile.address %x
      %last = tile.variable %start
      %found = tile.for %i = 0 to N carry(%p = %start) {
        %v = tile.read %p[0] : i32
        %zero = tile.constant 0
        %stop = tile.lt %v, %zero
        tile.if %stop {
          tile.break %p
        }
        tile.assign %last = %p
        %next = tile.advance %p by 1
        tile.yield %next
      }
      %before = tile.get %last
      %negative = tile.read %found[0] : i32
      tile.write %negative, %before[0]
    }"""
    x = np.array([1, 2, 3, -4, 5], np.int32)
    stage.run(source, x)
    np.testing.assert_array_equal(x, [1, 2, -4, -4, 5])


@pytest.mark.parametrize(
    "alias", ["tile.cast %p : ptr<i32, shared>", "tile.align %p : ptr<i32, shared, align 16>"]
)
def test_a_shared_buffer_lives_while_a_pointer_to_it_does(stage, alias):
    source = f"""
    tile.kernel @k(%x: view<i32[32]>) threads [32] {{
      %kept = tile.declare shared : view<i32[32]>
      %p = tile.address %kept
      %q = {alias}
      %v = tile.buffer_load %x[thread.x]
      tile.buffer_store %v, %kept[thread.x]
      tile_gpu.barrier
      %zero = tile.constant 0
      %other = tile.declare shared init %zero : view<i32[32]>
      tile_gpu.barrier
      %a = tile.buffer_load %other[0]
      tile_gpu.barrier
      %b = tile.read %q[31 - thread.x] : i32
      %sum = tile.add %a, %b
      tile.buffer_store %sum, %x[thread.x]
    }}"""
    x = np.arange(32, dtype=np.int32)
    stage.run(source, x)
    np.testing.assert_array_equal(x, np.arange(32)[::-1])


def test_one_view_as_two_types_keeps_source_order(stage):
    source = """
    tile.kernel @k(%x: view<i32[512]>, %y: view<ui32[512]>, %z: view<ui32[512]>) {
      %v = tile.index d0 : index[512]
      tile.store %v, %x
      %w = tile.buffer_load %y[511 - d0] : ui32[512]
      tile.store %w, %z
    }"""
    x, z = np.zeros(512, np.int32), np.zeros(512, np.uint32)
    stage.run(source, x, Typed(x, "ui32"), z)
    np.testing.assert_array_equal(z, np.arange(512)[::-1])


RAW = """
tile.kernel @k(%x: view<i32[4]>, %address: ui64) threads [2] {{
  %p = tile.cast %address : {pointer}
  %v = tile.constant 7 : i16
  tile.write %v, %p[thread.x]
  {after}
}}"""


@pytest.mark.parametrize(
    ("offset", "pointer", "after", "fault"),
    [
        (16, "ptr<i16>", "", "no global memory of this launch has the address"),
        (0, "ptr<i16, shared>", "", "no shared memory of this launch"),
        (1, "ptr<i16>", "", "1 bytes past a multiple of 2"),
        (2, "ptr<i16, align 4>", "", "2 bytes past a multiple of 4"),
        (0, "ptr<i16>", "%w = tile.buffer_load %x[0]", "races with another thread"),
    ],
)
def test_the_interpreter_checks_raw_pointers(offset, pointer, after, fault):
    x = np.zeros(4, np.int32)
    with pytest.raises(TileError, match=fault):
        UNLOWERED.run(
            RAW.format(pointer=pointer, after=after), x, Scalar(x.ctypes.data + offset, "ui64")
        )


def test_a_raw_pointer_from_the_host():
    x, source = np.zeros(4, np.int32), RAW.format(pointer="ptr<i16>", after="")
    UNLOWERED.run(source, x, Scalar(x.ctypes.data + 4, "ui64"))
    np.testing.assert_array_equal(x, [0, 0x70007, 0, 0])
    x.flags.writeable = False
    with pytest.raises(TileError, match="writes argument 'x', which is read-only"):
        UNLOWERED.run(source, x, Scalar(x.ctypes.data, "ui64"))
