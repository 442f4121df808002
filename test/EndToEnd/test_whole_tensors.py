"""Kernels over whole tensors against NumPy, at every stage."""

import numpy as np
import pytest


def test_a_loop_leaves_each_thread_the_sum_of_its_column(stage, rng):
    source = """tile.kernel @f(%x: view<i32[M, N]>, %y: view<i32[M, N]>) {
      %v = tile.load %x
      %columns = tile.reduce sum %v over [0] keep
      %rows = tile.reduce sum %v over [1] keep
      %a = tile.broadcast %columns : i32[M, N]
      %b = tile.broadcast %rows : i32[M, N]
      %r = tile.add %a, %b
      tile.store %r, %y
    }"""
    x = rng.integers(-9, 9, (37, 45), np.int32)
    y = np.zeros_like(x)
    stage.run(source, x, y)
    np.testing.assert_array_equal(y, x.sum(0) + x.sum(1, keepdims=True))


@pytest.mark.parametrize("axis", [0, 1])
def test_a_store_beside_a_reduction_may_overwrite_its_input(stage, rng, axis):
    source = f"""tile.kernel @f(%x: view<i32[M, N]>, %y: view<i32[M, N]>) elements 256 {{
      %v = tile.load %x
      %squares = tile.mul %v, %v
      tile.store %squares, %x
      %sums = tile.reduce sum %squares over [{axis}] keep
      %spread = tile.broadcast %sums : i32[M, N]
      %r = tile.add %v, %spread
      tile.store %r, %y
    }}"""
    old = rng.integers(-9, 9, (37, 45), np.int32)
    x, y = old.copy(), np.zeros_like(old)
    stage.run(source, x, y)
    np.testing.assert_array_equal(x, old * old)
    np.testing.assert_array_equal(y, old + x.sum(axis, keepdims=True))
