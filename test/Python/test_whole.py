"""Kernels over whole tensors, at sizes that take many programs, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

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
