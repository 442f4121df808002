"""Kernels over whole tensors, at sizes that take many programs, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import plain_kernels
import tilec
import tilec.language as tl

SHAPE = (70, 601)


@pytest.mark.parametrize(
    ("function", "reference"),
    [(lambda x: x + 1, lambda x: x + 1), (tl.cumsum, np.cumsum)],
    ids=["add", "scan"],
)
def test_padding_at_the_end_is_no_reshape(run, rng, function, reference):
    @tilec.kernel
    def padded(x, y):
        y = tl.pad(function(x), ((0, 5),), other=7)

    x, y = rng.integers(-9, 9, 21_000), np.zeros(21_005, np.int64)
    run(padded, x, y)
    assert_array_equal(y, np.pad(reference(x), (0, 5), constant_values=7))


@pytest.mark.parametrize("flag", [0, 1, 2])
def test_programs_share_branches(run, rng, flag):
    @tilec.kernel
    def branches(x, y, total, flag):
        z = x + 1
        if flag > 0:
            z = z - tl.max(z, 1, keep_dims=True)
            if flag > 1:
                total = tl.sum(x)
        else:
            x = tl.flip(x, 0)
        y = z

    old = rng.integers(-9, 9, SHAPE)
    x, y, total = old.copy(), np.zeros_like(old), np.full((), -1)
    assert "tile.for" not in str(branches.ir(x, y, total, flag, after="tile-tiling"))
    run(branches, x, y, total, flag)
    assert_array_equal(x, old if flag else old[::-1])
    assert_array_equal(y, old - old.max(1, keepdims=True) if flag else old + 1)
    assert total == (old.sum() if flag > 1 else -1)


def test_a_branch_that_is_not_taken_checks_no_index(run, rng):
    @tilec.kernel
    def lookup(table, rows, y, flag):
        if flag > 0:
            y = table[rows]

    y = np.ones(SHAPE, "f")
    run(lookup, rng.random(SHAPE, "f"), np.full(SHAPE[0], 1 << 40), y, 0)
    assert y.min() == 1


def test_sorts_outlast_the_bound_on_variants(rng):
    for dims in np.ndindex(5, 8):
        x = rng.integers(-99, 99, [(1, 2, 3, 5, 9, 17, 33, 65)[i] for i in dims], np.int32)
        y = np.zeros_like(x)
        plain_kernels.sort(x, y)
        assert_array_equal(y, np.sort(x))
