"""Thread-level kernels and host functions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tilec
import tilec.language as tl


@tilec.kernel(threads=())
def reverse_blocks(x, y, waits: tl.constexpr = True):
    stage = tl.shared([8], x.dtype)
    me, start = tl.thread_id(), tl.program_id() * 8
    stage[me] = x[start + me]
    if waits:
        tl.barrier()
    y[y.shape[0] - 8 - start + me] = stage[7 - me]


@tilec.kernel
def shift(x, amount):
    x += amount


@tilec.host
def reverse_and_shift(x, y, amount, waits: tl.constexpr = True):
    tl.launch(reverse_blocks, x, y, waits, grid=tl.cdiv(x.shape[0], 8), block=8)
    for _ in range(2):
        tl.launch(shift, y, amount)


def test_launches_run_in_order(run):
    y = np.zeros(21)
    run(reverse_and_shift, np.arange(21.0), y, 0.1)
    assert y.tolist() == [x + 0.1 + 0.1 for x in range(21)][::-1]


def test_the_interpreter_finds_a_missing_barrier():
    with pytest.raises(
        tilec.Error, match=r"test_threads.py:\d+:\d+: error: .*(race|uninitialized)"
    ):
        reverse_and_shift.interpret(np.arange(8.0), np.zeros(8), 0, waits=False)


def test_task_mappings(run, rng):
    block = tl.repeat(2, 2) * tl.spatial(2, 4)

    @tilec.kernel(threads=8, grid=lambda a, b, c: (tl.cdiv(c.shape[0], 4), tl.cdiv(c.shape[1], 8)))
    def product(a, b, c):
        sums = tl.local([2, 2], tl.float32, init=0)
        top, left = tl.program_id(0) * 4, tl.program_id(1) * 8
        for k in tl.range(a.shape[1], hint="u2"):
            for i, j in block.on(tl.thread_id(), hint="u"):
                sums[i // 2, j // 4] += a[top + i, k] * b[k, left + j]
        for i, j in block.on(tl.thread_id(), hint="u"):
            if top + i >= c.shape[0]:
                return
            c[top + i, left + j] = sums[i // 2, j // 4]

    a, b, c = rng.random((5, 3), "f"), rng.random((3, 9), "f"), np.zeros((5, 9), "f")
    run(product, a, b, c)
    assert_allclose(c, a @ b, rtol=1e-6)


@tilec.kernel(threads=4)
def count_bits(x):
    i = tl.thread_id()
    count = tl.asm("popc.b32 %0, %1;", x[i], outputs=tl.int32)
    (x[i],) = tl.asm("add.s32 %0, %0, %1;", 100, inouts=[count])


def test_asm_reaches_the_ptx():
    assert "popc.b32" in count_bits.ptx(np.zeros(4, "i"))


def test_asm_runs(gpu):
    x = gpu.tensor([0, 1, 7, -1], dtype=gpu.int32, device="cuda")
    count_bits(x)
    assert x.tolist() == [100, 101, 103, 132]
