"""What only the CPU has: vectors at the edge of memory, its own math, and real threads."""

import ctypes
import mmap
import multiprocessing
import re

import numpy as np
import pytest

from arrays import Guarded, assert_within, misaligned
from stages import CPU, CPU_STAGES, Stage
from test_generated import compare
from tile_capi import ROOT, Arguments, Program, TileError, example_source, numpy_dtype

on_each = pytest.mark.parametrize("cpu", CPU_STAGES, ids=lambda stage: stage.name)


@pytest.fixture(autouse=True)
def _several_threads(monkeypatch):
    monkeypatch.setenv("TILE_NUM_THREADS", "4")


def input_source(name):
    return (ROOT / f"test/EndToEnd/Inputs/{name}.mlir").read_text()


def fenced(shape, at_end):
    """An array with a page that faults right before or after it."""
    size, page = 4 * int(np.prod(shape)), mmap.PAGESIZE
    pages = -(-size // page)
    memory = np.frombuffer(mmap.mmap(-1, (pages + 2) * page), np.uint8)
    for fence in (0, pages + 1):
        address = ctypes.c_void_p(memory.ctypes.data + fence * page)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
    start = (pages + 1) * page - size if at_end else page
    return memory[start : start + size].view(np.float32).reshape(shape)


@on_each
@pytest.mark.parametrize("at_end", [False, True])
def test_masked_lanes_touch_no_page(cpu, rng, at_end):
    def filled(*shape):
        array = fenced(shape, at_end)
        array[...] = rng.integers(-4, 5, shape)
        return array

    a, b, c = filled(5, 37), filled(37, 5), filled(5, 37)
    cpu.run(input_source("add2d"), a, b.T, c)
    assert np.array_equal(c, a + b.T)
    product = filled(5, 5)
    cpu.run(example_source("matmul"), a, b, product)
    assert np.array_equal(product, a @ b)
    image, pooled = filled(1, 1, 3, 3), filled(1, 1, 2, 2)
    cpu.run(example_source("maxpool"), image, pooled)
    assert pooled[0, 0, 0, 0] == image[0, 0, :2, :2].max()


@pytest.mark.parametrize("size", [5, 9, 17, 33])
@pytest.mark.parametrize("shift", [1, 4])
@pytest.mark.parametrize("element", ["f32", "f64"])
@pytest.mark.parametrize("arch", ["cpu128", "cpu256", "cpu512"])
def test_a_register_past_a_row_reads_nothing(arch, element, shift, size):
    """The mask joins a test of the row with lanes that are never on."""
    view = f"view<{element}[3, {size}, {size}]>"
    source = f"""tile.kernel @f(%x: {view}, %y: {view}) {{
      %moved = tile.view %x [3, {size}, {size}] at [d0, d1 - 1, d2 + {shift}]
      %beside = tile.view %x [3, {size}, {size}] at [d0, d1, d2 + {shift}]
      %u = tile.load %moved
      %v = tile.load %beside
      %sum = tile.add %u, %v
      tile.store %sum, %y
    }}"""
    x = np.arange(1, 3 * size * size + 1).astype(numpy_dtype(element)).reshape(3, size, size)
    y, padded = np.empty_like(x), np.pad(x, [(0, 0), (1, 0), (0, shift)])[..., shift:]
    Stage(arch, "cpu", arch=arch).run(source, x, y)
    assert np.array_equal(y, padded[:, :-1] + padded[:, 1:])


@pytest.mark.parametrize("count", [3, 5, 9, 17, 33, 65])
@pytest.mark.parametrize(("wide", "narrow"), [("i64", "i32"), ("i32", "i8"), ("f32", "bf16")])
@pytest.mark.parametrize("arch", ["cpu128", "cpu512"])
def test_a_last_narrowed_lane_stays_narrow(arch, count, wide, narrow):
    source = f"""tile.kernel @f(%x: view<{wide}[{count}]>, %y: view<{narrow}[{count}]>) {{
      %v = tile.load %x
      tile.store %v, %y
    }}"""
    x, y = np.arange(count).astype(numpy_dtype(wide)), Guarded(np.zeros(count, numpy_dtype(narrow)))
    Stage(arch, "cpu", arch=arch).run(source, x, y.array)
    assert y.array.tolist() == x.tolist()
    y.assert_canaries_alive()


def elementwise(call):
    return f"""tile.kernel @f(%xs: view<f32[N]>, %ys: view<f32[N]>, %out: view<f32[N]>) {{
      %x = tile.load %xs
      %y = tile.load %ys
      %result = tile.{call}
      tile.store %result, %out
    }}"""


def libm(name):
    function = getattr(ctypes.CDLL("libm.so.6"), name)
    function.restype, function.argtypes = ctypes.c_double, [ctypes.c_double]
    return np.vectorize(function, [np.float64])


# Each has the interval in which its polynomials and their seams lie.
FUNCTIONS = {
    "exp": (np.exp, 110),
    "exp2": (np.exp2, 155),
    "expm1": (np.expm1, 2),
    "log": (np.log, 4),
    "log2": (np.log2, 4),
    "log1p": (np.log1p, 2),
    "sin": (np.sin, 7e4),
    "cos": (np.cos, 7e4),
    "tan": (np.tan, 7e4),
    "tanh": (np.tanh, 2),
    "erf": (libm("erf"), 4.5),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 20),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 4),
    "pow": (np.power, 30),
    "atan2": (np.arctan2, 4),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_math_is_within_4_ulp(rng, name):
    function, reach = FUNCTIONS[name]
    patterns = np.arange(0, 2**32, 16411, dtype=np.uint64).astype(np.uint32).view(np.float32)
    quarters = np.arange(45000) * (np.pi / 2)
    x = np.concatenate([patterns, rng.uniform(-reach, reach, 2**18), quarters], dtype=np.float32)
    y = np.concatenate([rng.permutation(patterns), rng.permutation(x[len(patterns) :])])
    found = np.empty_like(x)
    is_binary = name in ("pow", "atan2")
    CPU.run(elementwise(f"{name} %x" + ", %y" * is_binary), x, y, found)
    with np.errstate(all="ignore"):
        exact = function(*(v.astype(np.float64) for v in (x, y)[: 1 + is_binary]))
        rounded = exact.astype(np.float32)
        is_finite = np.isfinite(rounded)
        assert np.array_equal(found[~is_finite], rounded[~is_finite], equal_nan=True)
        ulp = np.spacing(np.minimum(np.abs(rounded[is_finite]), 2e38)).astype(np.float64)
        assert_within(found[is_finite], exact[is_finite], 4 * ulp)
    assert np.array_equal(np.signbit(found[is_finite]), np.signbit(rounded[is_finite]))


@on_each
def test_tensor_level_loops_share_no_buffer(cpu, rng):
    source = """tile.kernel @f(%x: view<f32[M, N]>, %y: view<f32[N, M]>) {
      %v = tile.load %x
      %sums = tile.reduce sum %v over [1] keep
      %spread = tile.broadcast %sums : f32[M, N]
      %moved = tile.sub %v, %spread
      %turned = tile.transpose %moved [1, 0]
      tile.store %turned, %y
    }"""
    x = rng.integers(-4, 5, (2500, 1031)).astype(np.float32)
    for _ in range(3):
        y = np.zeros(x.shape[::-1], np.float32)
        cpu.run(source, x, y)
        assert np.array_equal(y, (x - x.sum(1, keepdims=True)).T)


@pytest.mark.parametrize("hint", ["parallel", "parallel on 2", "parallel on 1"])
@pytest.mark.parametrize("bounds", ["0 to N", "N - 1 to -1 step -1"])
def test_parallel_loop_with_its_own_registers(rng, hint, bounds):
    source = f"""tile.kernel @f(%x: view<i32[N, 2000]>, %y: view<i32[N]>, %n: view<i32>)
        threads [1] {{
      %one = tile.constant 1
      tile.for %twice = 0 to 2 unroll {{
        tile.for %i = {bounds} {hint} {{
          %copy = tile.declare : view<i32[2000]>
          tile.for %j = 0 to 2000 {{
            %v = tile.buffer_load %x[%i, %j]
            tile.buffer_store %v, %copy[1999 - %j]
          }}
          %first = tile.buffer_load %copy[%i mod 2000]
          tile.buffer_store %first, %y[%i]
          tile.buffer_atomic add %one, %n[] order relaxed
        }}
      }}
    }}"""
    x = rng.integers(0, 2**31, (3000, 2000), np.int32)
    y, count = np.zeros(3000, np.int32), np.zeros((), np.int32)
    CPU.run(source, x, y, count)
    assert np.array_equal(y, x[np.arange(3000), 1999 - np.arange(3000) % 2000])
    assert count == 6000


def test_a_thread_may_wait_for_a_later_one():
    source = """tile.kernel @f(%turn: view<i32>, %order: view<i32[70]>) threads [70] {
      %one = tile.constant 1 : i32
      %true = tile.constant 1 : i1
      %place = tile.index 69 - thread.x
      %mine = tile.cast %place : i32
      tile.while (%waits = %true) {
        %now = tile.buffer_atomic cas %mine, %turn[] expected %mine
        %again = tile.ne %now, %mine
        tile.yield %again
      }
      %ticket = tile.buffer_atomic add %one, %turn[]
      tile.buffer_store %ticket, %order[thread.x]
    }"""
    order = np.zeros(70, np.int32)
    CPU.run(source, np.zeros((), np.int32), order)
    assert order.tolist() == list(range(69, -1, -1))


def test_warps_may_shuffle_apart_between_barriers():
    source = """tile.kernel @f(%x: view<i32[96]>) threads [96] {
      %stage = tile.declare shared : view<i32[96]>
      %start = tile.buffer_load %x[thread.x]
      %v = tile.for %round = 0 to thread.x floordiv 32 carry(%held = %start) {
        %other = tile_gpu.shuffle %held xor 1
        %sum = tile.add %held, %other
        tile.yield %sum
      }
      tile.buffer_store %v, %stage[thread.x]
      tile_gpu.barrier
      %mirrored = tile.buffer_load %stage[95 - thread.x]
      tile.buffer_store %mirrored, %x[thread.x]
    }"""
    x = np.arange(96, dtype=np.int32)
    pairs = x + (x ^ 1)
    expected = np.concatenate([x[:32], pairs[32:64], 2 * pairs[64:]])[::-1]
    CPU.run(source, x)
    assert np.array_equal(x, expected)


@pytest.mark.parametrize("last", ["assign-layouts", "distribute", "to-threads"])
def test_runs_what_was_lowered_for_a_gpu(last):
    pipeline = f"tile-set-target,tile-{last},tile-set-target{{target=cpu}}"
    assert sum(compare(seed, [Stage(last, "cpu", pipeline)]) for seed in range(200, 215)) >= 12


@pytest.mark.parametrize("offset", [0, 1, 5, 16])
def test_results_that_bypass_the_cache(rng, offset):
    a, b = rng.integers(-99, 99, (2, 1031, 4099)).astype(np.float32)
    for source, x, y in (
        (input_source("add2d"), a, b),
        (example_source("add"), a.ravel(), b.ravel()),
    ):
        out = Guarded(np.zeros_like(x), misaligned(offset))
        CPU.run(source, x, y, out.array)
        assert np.array_equal(out.array, x + y)
        out.assert_canaries_alive()


@pytest.mark.parametrize("name", ["argmax", "channel_sums", "channels_last", "row_sums"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(3, 3, 1500), (40, 70, 9), (1, 600, 700)])
def test_reductions_and_transposes_in_each_order(rng, name, order, shape):
    x = np.asarray(rng.integers(-99, 99, shape), np.float32, order)
    if name in ("argmax", "row_sums"):
        x = x[0]
    expected = {
        "argmax": lambda: x.argmax(1),
        "channel_sums": lambda: x.sum((0, 2)),
        "channels_last": lambda: x.transpose(0, 2, 1),
        "row_sums": lambda: x.sum(1),
    }[name]()
    out = Guarded(np.zeros(expected.shape, expected.dtype))
    CPU.run(input_source(name), x, out.array)
    assert np.array_equal(out.array, expected)
    out.assert_canaries_alive()


@pytest.mark.parametrize("name", ["i8", "f16", "f32", "f64"])
@pytest.mark.parametrize("channels", [2, 3, 4])
@pytest.mark.parametrize(("length", "first"), [(1501, 0), (37, 0), (1501, 5)])
def test_a_few_channels_are_interleaved(rng, name, channels, length, first):
    source = f"""tile.kernel @k(%x: view<{name}[C, N]>, %y: view<{name}[M, C]>) {{
      %v = tile.load %x
      %t = tile.broadcast %v along [1, 0] : {name}[N, C]
      %shifted = tile.view %y [N, C] at [d0 - {first}, d1]
      tile.store %t, %shifted
    }}"""
    x = rng.integers(-99, 99, (channels, length)).astype(numpy_dtype(name))
    out = Guarded(np.zeros((length - 2 * first, channels), x.dtype))
    CPU.run(source, x, out.array)
    assert np.array_equal(out.array, x.T[first : length - first])
    out.assert_canaries_alive()


def _add_in_child(count):
    a, c = np.arange(count, dtype=np.float64), np.zeros(count)
    CPU.run(example_source("add", "f64"), a, a, c)
    assert np.array_equal(c, 2 * a)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_children_compile_and_run():
    a = np.ones(1 << 22, np.float32)
    CPU.run(example_source("add"), a, a, a)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map_async(_add_in_child, [1 << 21, 1 << 22]).get(timeout=120)


def test_kernel_may_have_the_name_of_a_library_function():
    x, y = np.full(3, 1e30, np.float32), np.zeros(3, np.float32)
    CPU.run(elementwise("sin %x").replace("@f(", "@sin("), x, x, y)
    assert_within(y, np.sin(x.astype(np.float64)), 1e-7)


def test_ptx_is_refused_at_its_line():
    source = (ROOT / "examples/cuda/popcount.mlir").read_text(encoding="utf-8")
    line = 1 + source[: source.index("tile.asm")].count("\n")
    x = np.zeros(4, np.uint32)
    with pytest.raises(TileError, match=re.compile(f":{line}:.*a CPU cannot run PTX")):
        Program(source, target="cpu").run(Arguments(x, x))
