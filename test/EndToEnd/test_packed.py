"""Views of 4-bit and 6-bit floats, whose elements share bytes."""

import numpy as np
import pytest

import arrays
from stages import Stage
from storage import dtype_of
from tile_capi import PACKED_BITS, Arguments, Program, TileError, View

LAYOUTS = {
    "contiguous": arrays.CONTIGUOUS,
    "transposed": arrays.TRANSPOSED,
    "every-second": arrays.EVERY_SECOND,
    "reversed": arrays.REVERSED,
    "misaligned": arrays.misaligned(3),
}


def _copy(name, block="1, 512"):
    return f"""
    tile.kernel @copy(%x: view<{name}[M, N]>, %y: view<{name}[M, N]>) {{
      %xs = tile.tile %x [{block}]
      %ys = tile.tile %y [{block}]
      %from = tile.program %xs
      %to = tile.program %ys
      %v = tile.load %from
      tile.store %v, %to
    }}"""


def _check_copy(stage, rng, name, source, shape, layout):
    codes = rng.integers(0, 2 ** PACKED_BITS[name], shape, np.uint8)
    x = arrays.Guarded(codes.view(dtype_of(name)))
    y = arrays.Guarded(np.zeros(shape, dtype_of(name)), layout)
    stage.run(source, x.array, y.array)
    assert np.array_equal(y.array.view(np.uint8), codes)
    x.assert_unchanged()
    y.assert_canaries_alive()


@pytest.mark.parametrize(
    ("name", "expected"),
    [("f4E2M1FN", [0x21, 0x43, 0xF5, 0xFF]), ("f6E2M3FN", [0x81, 0x30, 0x10, 0xC5])],
)
def test_the_first_element_is_in_the_lowest_bits(stage, name, expected):
    source = f"""
    tile.kernel @count(%y: view<{name}[5]>) {{
      %i = tile.index d0 + 1 : index[5]
      %code = tile.cast %i : ui8
      %v = tile.bitcast %code : {name}
      tile.store %v, %y
    }}"""
    memory = np.full(4, 0xFF, np.uint8)
    stage.run(source, View(name, memory.ctypes.data, [5], [1]))
    assert memory.tolist() == expected


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["f4E2M1FN", "f6E3M2FN"])
def test_copies(stage, rng, name, layout):
    for shape in ((3, 37), (2, 34), (2, 36), (2, 512)):
        _check_copy(stage, rng, name, _copy(name), shape, LAYOUTS[layout])


@pytest.mark.parametrize("name", PACKED_BITS)
def test_programs_that_share_a_byte_do_not_race(stage, rng, name):
    _check_copy(stage, rng, name, _copy(name, "1, 3"), (5, 31), arrays.CONTIGUOUS)


@pytest.mark.parametrize("name", PACKED_BITS)
def test_many_programs_in_each_word(native, rng, name):
    for block in ("1, 1", "1, 2", "1, 3", "4, 2048"):
        _check_copy(native, rng, name, _copy(name, block), (64, 4096), arrays.CONTIGUOUS)


@pytest.mark.parametrize("name", PACKED_BITS)
@pytest.mark.parametrize("columns", [4096, 4098, 4100, 4104, 4097])
def test_only_parts_of_bytes_are_stored_atomically(name, columns):
    x, y = (View(name, address << 20, [4, columns], [columns, 1]) for address in (1, 2))
    program = Program(_copy(name, "1, 4096"))
    has_whole_bytes = columns % (2 if PACKED_BITS[name] == 4 else 4) == 0
    assert (b"atom." not in program.translate("ptx", Arguments(x, y))) == has_whole_bytes
    assert program.translate("cubin", Arguments(x, y)).startswith(b"\x7fELF")


def test_overlap_is_judged_in_bits():
    stage, memory = Stage("unlowered", "interpreter"), np.zeros(16, np.uint8)

    def run(offset, stride):
        x, y = (
            View("f4E2M1FN", memory.ctypes.data + at, [1, 6], [0, stride]) for at in (0, offset)
        )
        stage.run(_copy("f4E2M1FN"), x, y)

    run(3, 1)
    run(1, 3)  # Nibbles 0, 3, 6, ... and 2, 5, 8, ...
    with pytest.raises(TileError, match="may overlap"):
        run(2, 1)
