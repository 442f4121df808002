"""Scans, and the swaps of sorting networks, on vectors."""

import numpy as np
import pytest

from stages import CPU, Stage
from tile_capi import numpy_dtype

STAGES = (
    CPU,
    Stage("cpu128", "cpu", arch="cpu128"),
    Stage("tile-to-vectors", "interpreter", "tile-to-vectors{arch=cpu512}"),
)
on_each = pytest.mark.parametrize("cpu", STAGES, ids=lambda stage: stage.name)
ACCUMULATE = {"sum": np.add, "max": np.maximum, "xor": np.bitwise_xor}


@on_each
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    ("combiner", "element", "shape", "axis", "order"),
    [
        ("sum", "f32", (3, 203), 1, "C"),
        ("sum", "f32", (37, 45), 0, "C"),
        ("sum", "i64", (19, 70), 0, "F"),
        ("max", "f16", (5, 4, 9), 1, "C"),
        ("max", "i8", (2, 300), 1, "C"),
        ("xor", "i32", (6, 1), 1, "C"),
        ("sum", "f64", (1,), 0, "C"),
    ],
)
def test_scans(cpu, rng, combiner, element, shape, axis, order, reverse):
    view = f"view<{element}[{', '.join('ABC'[: len(shape)])}]>"
    source = f"""tile.kernel @f(%x: {view}, %y: {view}) {{
      %v = tile.load %x
      %s = tile.scan {combiner} %v axis {axis} {"reverse" * reverse}
      tile.store %s, %y
    }}"""
    x = rng.integers(-99, 99, shape).astype(numpy_dtype(element), order=order)
    y, turned = np.zeros_like(x), (axis,) * reverse
    cpu.run(source, x, y)
    assert np.array_equal(
        np.flip(y, turned), ACCUMULATE[combiner].accumulate(np.flip(x, turned), axis)
    )


@on_each
def test_scans_that_share_loops_or_cannot(cpu, rng):
    source = """tile.kernel @f(%x: view<i32[M, N]>, %y: view<i32[M, N]>) {
      %v = tile.load %x
      %a = tile.scan sum %v axis 1
      %b = tile.scan max %a axis 1
      %c = tile.scan sum %b axis 1 reverse
      %d = tile.scan sum %c axis 0
      %top = tile.reduce max %d over [0, 1]
      %e = tile.sub %d, %top
      tile.store %e, %y
    }"""
    x = rng.integers(-9, 10, (5, 77), np.int32)
    expected = np.maximum.accumulate(x.cumsum(1), 1)[:, ::-1].cumsum(1)[:, ::-1].cumsum(0)
    cpu.run(source, x, x)
    assert np.array_equal(x, expected - expected.max())


def xor(mask):
    bits = [1 << n for n in range(mask.bit_length()) if mask >> n & 1]
    return "d1" + "".join(f" + {bit} - {2 * bit} * ((d1 floordiv {bit}) mod 2)" for bit in bits)


@on_each
@pytest.mark.parametrize(
    ("element", "length", "count"),
    [("i32", 256, 256), ("i64", 96, 96), ("i8", 8, 8), ("i32", "N", 77), ("i16", "N", 256)],
)
def test_swaps(cpu, rng, element, length, count):
    masks = [1, 3, 2, 7, 31, 16, 63, 32, 5, 127, 64, 255, 8]
    view = f"view<{element}[3, {length}]>"
    steps = "".join(
        f"""%g{n} = tile.gather %v{n}[d0, {xor(mask)}] other %other : {element}[3, {length}]
        %h{n} = tile.mul %g{n}, %other
        %v{n + 1} = tile.add %v{n}, %h{n}
        """
        for n, mask in enumerate(masks)
    )
    source = f"""tile.kernel @f(%x: {view}, %y: {view}) {{
      %other = tile.constant 6 : {element}
      %v0 = tile.load %x
      {steps} tile.store %v{len(masks)}, %y
    }}"""
    expected = x = rng.integers(-99, 99, (3, count), numpy_dtype(element))
    for mask in masks:
        padded = np.pad(expected, ((0, 0), (0, 256)), constant_values=6)
        expected = expected + 6 * padded[:, np.arange(count) ^ mask]
    y = np.zeros_like(x)
    cpu.run(source, x, y)
    assert np.array_equal(y, expected)


@on_each
@pytest.mark.parametrize("reverse", [False, True])
def test_a_scan_runs_on_from_row_to_row(cpu, rng, reverse):
    source = f"""tile.kernel @f(%x: view<i32[M, N]>, %y: view<i32[M, N]>) {{
      %xs = tile.flatten %x from 0 to 2
      %ys = tile.flatten %y from 0 to 2
      %v = tile.load %xs
      %s = tile.scan sum %v axis 0 {"reverse" * reverse}
      tile.store %s, %ys
    }}"""
    x, y = rng.integers(-9, 10, (2, 5, 50), np.int32)[:, :, :43]
    step = -1 if reverse else 1
    cpu.run(source, x, y)
    assert np.array_equal(y.ravel()[::step], x.ravel()[::step].cumsum())
