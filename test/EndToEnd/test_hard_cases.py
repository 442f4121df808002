"""Small inputs of kinds that tile compilers get wrong: padding, masks, strides and order."""

import itertools
import mmap
import threading
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

from tile_capi import Arguments, Program, Scalar, TileError

REDUCE = """tile.kernel @k(%x: view<f32[N]>, %y: view<f32>) warps 4 {
  %v = tile.load %x
  %size = tile.abs %v
  %r = tile.reduce OP over [0]
  tile.store %r, %y
}"""


def reduce(stage, op, values):
    y = np.full((), np.nan, np.float32)
    stage.run(REDUCE.replace("OP", op), np.float32(values), y)
    return y


def test_no_lane_is_lost(stage):
    for position in range(0, 576, 1 if stage.name in ("tile-scalarize", "cuda") else 25):
        values = np.ones(576)
        values[position] = -9
        assert reduce(stage, "max %size", values) == 9


def test_padding_is_not_observable(stage):
    assert reduce(stage, "max %v", [-3, -2, -1]) == -1
    assert reduce(stage, "product %v", [2, 3, 4]) == 24


@pytest.mark.parametrize(("op", "identity"), [("sum", 0), ("product", 1), ("max", -np.inf)])
def test_an_empty_reduction_gives_the_identity(stage, op, identity):
    assert reduce(stage, f"{op} %v", []) == identity


def test_masked_lanes_get_the_fill(stage):
    source = """tile.kernel @k(%x: view<i32[N]>, %y: view<i32[6]>) {
      %five = tile.constant 5
      %filled = tile.fill %x with %five
      %blocks = tile.tile %filled [6]
      %block = tile.subview %blocks[0]
      %even = tile.test [d0 mod 2 == 0] : i1[6]
      %v = tile.load %block mask %even
      tile.store %v, %y
    }"""
    y = np.zeros(6, np.int32)
    stage.run(source, np.int32([10, 11, 12]), y)
    assert y.tolist() == [10, 5, 12, 5, 5, 5]


def test_loaded_values_outlive_a_store(stage):
    source = """tile.kernel @k(%x: view<i32[8]>, %y: view<i32[8, 512]>) {
      %one = tile.constant 1
      %v = tile.load %x
      %more = tile.add %v, %one
      tile.store %more, %x
      %wide = tile.broadcast %v along [0] : i32[8, 512]
      tile.store %wide, %y
    }"""
    x, y = np.zeros(8, np.int32), np.full((8, 512), -1, np.int32)
    stage.run(source, x, y)
    assert (x == 1).all()
    assert not y.any()


def test_a_load_sees_the_store_before_it(stage, rng):
    source = """tile.kernel @k(%x: view<f32[8, 256]>, %t: view<f32[8, 256]>,
                               %y: view<f32[256, 8]>) {
      %v = tile.load %x
      tile.store %v, %t
      %transposed = tile.permute %t [1, 0]
      %w = tile.load %transposed
      tile.store %w, %y
    }"""
    x, y = rng.random((8, 256), np.float32), np.zeros((256, 8), np.float32)
    stage.run(source, x, np.zeros_like(x), y)
    np.testing.assert_array_equal(y, x.T)


def test_chained_dots(stage, rng):
    source = """tile.kernel @k(%a: view<f32[24, 16]>, %b: view<f32[16, 40]>,
                               %y: view<f32[40, 16]>) {
      %lhs = tile.load %a
      %rhs = tile.load %b
      %first = tile.dot %lhs, %rhs
      %transposed = tile.transpose %first [1, 0]
      %second = tile.dot %transposed, %lhs
      tile.store %second, %y
    }"""
    a, b = (rng.integers(-5, 5, shape).astype(np.float32) for shape in ((24, 16), (16, 40)))
    y = np.zeros((40, 16), np.float32)
    stage.run(source, a, b, y)
    np.testing.assert_array_equal(y, (a @ b).T @ a)


def test_a_dot_whose_operands_overflow_shared_memory(stage, rng):
    source = """tile.kernel @k(%a: view<f64[16, 1024]>, %b: view<f64[1024, 16]>,
                               %y: view<f64[16, 16]>) {
      %lhs = tile.load %a
      %rhs = tile.load %b
      %product = tile.dot %lhs, %rhs
      tile.store %product, %y
    }"""
    a, b = (rng.integers(-5, 5, shape).astype(np.float64) for shape in ((16, 1024), (1024, 16)))
    y = np.zeros((16, 16))
    stage.run(source, a, b, y)
    np.testing.assert_array_equal(y, a @ b)
    assert b".entry" in Program(source).translate("ptx")


def test_a_negated_index_is_divided_rounding_down(stage):
    source = """tile.kernel @k(%x: view<i8[N]>, %y: view<i64[2, 64]>) threads [64] {
      %first = tile.index -thread.x
      tile.buffer_store %first, %y[0, thread.x]
      %v = tile.buffer_load %x[thread.x] protected
      tile_gpu.barrier
      %at = tile.index (%v + (-thread.x) floordiv 64) mod 11
      %inside = tile.test [%at < N]
      tile.if %inside {
        tile.buffer_store %at, %y[1, thread.x]
      }
    }"""
    x, y = np.arange(64, dtype=np.int8), np.zeros((2, 64), np.int64)
    stage.run(source, x, y)
    assert y[1].tolist() == [(i + -i // 64) % 11 for i in range(64)]
    assert b"neg.s" not in Program(source).translate("ptx")


@pytest.mark.parametrize("block", [2**32, 3 * 2**32, 2**40])
def test_a_huge_block_keeps_its_mask(block):
    source = f"""tile.kernel @k(%x: view<i32[N]>) {{
      %blocks = tile.tile %x [{block}]
      %block = tile.program %blocks
      %first = tile.view %block [8] at [d0]
      %v = tile.load %first
      %negated = tile.neg %v
      tile.store %negated, %first
    }}"""
    x = np.arange(8, dtype=np.int32)
    Program(source, pipeline="tile-to-threads", general=True).run(Arguments(x[:5]))
    assert x.tolist() == [0, -1, -2, -3, -4, 5, 6, 7]


def test_equal_shapes_of_slices_and_windows_match(stage, rng):
    source = """tile.kernel @k(%x: view<i32[2 * D]>, %halves: view<i32[D]>,
                               %steps: view<i32[max(2 * D - 1, 0)]>, %sums: view<i32[2 * D]>) {
      %low = tile.slice %x axis 0 from 0 to D
      %high = tile.slice %x axis 0 from D
      %a = tile.load %low
      %b = tile.load %high
      %product = tile.mul %a, %b
      tile.store %product, %halves
      %later = tile.slice %x axis 0 from 1
      %earlier = tile.slice %x axis 0 to -1
      %c = tile.load %later
      %d = tile.load %earlier
      %difference = tile.sub %c, %d
      tile.store %difference, %steps
      %padded = tile.pad %x low [1] high [1]
      %windows = tile.tile %padded [3] strides [1]
      %matrix = tile.ravel %windows
      %e = tile.load %matrix
      %sum = tile.reduce sum %e over [1]
      tile.store %sum, %sums
    }"""
    x = rng.integers(-9, 9, 26, np.int32)
    halves, steps, sums = (np.zeros(size, np.int32) for size in (13, 25, 26))
    stage.run(source, x, halves, steps, sums)
    assert halves.tolist() == (x[:13] * x[13:]).tolist()
    assert steps.tolist() == np.diff(x).tolist()
    assert sums.tolist() == np.convolve(x, [1, 1, 1], "same").tolist()


@pytest.mark.parametrize("step", [1, 2, -1, -3])
def test_slices_are_pythons(step):
    bounds = [None, -9, -3, -1, 0, 2, 9]
    for start, stop in itertools.product(bounds, bounds):
        clauses = "".join(f" {w} {b}" for w, b in (("from", start), ("to", stop)) if b is not None)
        program = Program(f"""tile.kernel @k(%x: view<i32[N]>, %y: view<i32[8]>) {{
          %slice = tile.slice %x axis 0{clauses} step {step}
          %all = tile.view %slice [8] at [d0]
          %v = tile.load %all
          tile.store %v, %y
        }}""")
        for size in (0, 1, 2, 7):
            x, y = np.arange(1, size + 1, dtype=np.int32), np.zeros(8, np.int32)
            program.run(Arguments(x, y))
            assert y.tolist() == (x[start:stop:step].tolist() + [0] * 8)[:8]


def test_an_index_in_a_shape_cannot_be_negative():
    source = """tile.kernel @k(%x: view<i32[N]>, %n: index) {
      %rest = tile.slice %x axis 0 from n
      %one = tile.constant 1
      tile.store %one, %rest
    }"""
    with pytest.raises(TileError, match="n >= 0"):
        Program(source).run(Arguments(np.zeros(4, np.int32), Scalar(-1, "index")))


@pytest.mark.parametrize("real", ["f32", "f64"])
@pytest.mark.parametrize("through", ["i1", "i32", "ui8", "ui32"])
@pytest.mark.parametrize("negate", ["neg %f", "mul %f, %minus_one", "sub %minus_zero, %f"])
def test_a_converted_zero_negates_to_minus_zero(stage, real, through, negate):
    source = f"""tile.kernel @k(%x: view<i32[64]>, %y: view<f64[64]>) {{
      %zero = tile.constant 0
      %minus_zero = tile.constant -0.0
      %minus_one = tile.constant -1.0
      %v = tile.load %x
      %positive = tile.gt %v, %zero
      %bit = tile.cast %positive : {through}
      %f = tile.cast %bit : {real}
      %negated = tile.{negate}
      tile.store %negated, %y
    }}"""
    x, y = np.arange(-32, 32, dtype=np.int32), np.ones(64)
    stage.run(source, x, y)
    assert y.tobytes() == (-(x > 0).astype(np.float64)).tobytes()


def chain(*steps, count):
    """A kernel over a whole vector that repeats `steps`, each a format of %v{i} and %v{j}."""
    body = "\n".join(step.format(i=i, j=i + 1) for i in range(count) for step in steps)
    return f"""tile.kernel @k(%x: view<i32[N]>) {{
      %v0 = tile.load %x
      {body}
      tile.store %v{count}, %x
    }}"""


def test_a_long_chain_on_a_looped_tile():
    source, x = chain("%v{j} = tile.not %v{i}", count=15001), np.int32([1, 2, 3])
    # On a small stack, so that the chain is too deep for it and yet fits the interpreter.
    before = threading.stack_size(1 << 20)
    with ThreadPoolExecutor(1) as pool:
        program = Program(source, pipeline="tile-tiling", general=True)
        pool.submit(program.run, Arguments(x)).result()
    threading.stack_size(before)
    assert x.tolist() == [-2, -3, -4]


def test_too_deep_a_nest_of_slices_is_refused():
    source = chain("%v{j} = tile.broadcast %v{i} : i32[N]", count=50001)
    # With no grid, the kernel is split into programs, and needs no slices.
    source = source.replace(") {", ") grid [1] {", 1)
    with pytest.raises(TileError, match="past the limit of 256 nested steps"):
        Program(source, pipeline="tile-tiling", general=True).run(Arguments(np.int32([1])))


CORNERS = """tile.kernel @k(%x: view<bf16[A, B, C]>, %y: view<bf16[2, 2, 2]>) {
  %corners = tile.view %x [2, 2, 2] at [d0 * (A - 1), d1 * (B - 1), d2 * (C - 1)]
  %v = tile.load %corners
  tile.store %v, %y
  %negated = tile.neg %v
  tile.store %negated, %corners
}"""
WIDE = (2, 65536, 65536)
AT_CORNERS = np.s_[:, ::65535, ::65535]


def test_wide_indices(stage):
    values = np.arange(1, 9).reshape(2, 2, 2)
    if stage.target == "cuda":
        torch = pytest.importorskip("torch")
        if torch.cuda.mem_get_info()[0] < 20 << 30:
            pytest.skip("needs 20 GiB on the GPU")
        x, y = (torch.empty(s, dtype=torch.bfloat16, device="cuda") for s in (WIDE, (2, 2, 2)))
        x[AT_CORNERS] = torch.from_numpy(values).to(x)
        program = Program(CORNERS, target="cuda", general=stage.general)
        program.launcher(Arguments(x, y))()
        torch.cuda.synchronize()
    else:
        # Only the pages at the corners ever exist. The last flag is MAP_NORESERVE.
        pages = mmap.mmap(-1, 2**34, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | 0x4000)
        x = np.frombuffer(pages, ml_dtypes.bfloat16).reshape(WIDE)
        y = np.zeros((2, 2, 2), ml_dtypes.bfloat16)
        x[AT_CORNERS] = values
        stage.run(CORNERS, x, y)
    assert y.tolist() == values.tolist()
    assert x[AT_CORNERS].tolist() == (-values).tolist()


@pytest.mark.parametrize(("shape", "axis"), [((70, 1, 4200), 0), ((3, 20, 4500), 1)])
def test_normalizing_in_place_along_an_outer_axis(stage, rng, shape, axis):
    source = f"""tile.kernel @k(%x: view<i32[A, B, C]>) {{
      %v = tile.load %x
      %top = tile.reduce max %v over [{axis}] keep
      %tops = tile.broadcast %top : i32[A, B, C]
      %gap = tile.sub %v, %tops
      tile.store %gap, %x
    }}"""
    x = rng.integers(-999, 999, shape, np.int32)
    expected = x - x.max(axis, keepdims=True)
    stage.run(source, x)
    assert np.array_equal(x, expected)
