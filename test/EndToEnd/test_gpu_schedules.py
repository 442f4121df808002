"""Clusters, scans, staged accesses and swaps of lanes against NumPy, at every stage."""

import numpy as np
import pytest

TYPES = {"int8": "i8", "int16": "i16", "int32": "i32"}


def by_rows(stage, body, x, like, rows=1, clauses=""):
    """Runs `body`, which makes %r of %v, on `rows` rows of `x` in each program."""
    y = np.ones_like(like)
    source = f"""
        tile.kernel @k(%x: view<{TYPES[x.dtype.name]}[M, {x.shape[1]}]>,
                       %y: view<{TYPES[y.dtype.name]}[M, {y.shape[1]}]>) {clauses} {{
          %xs = tile.tile %x [{rows}, -1]
          %ys = tile.tile %y [{rows}, -1]
          %from = tile.program %xs
          %to = tile.program %ys
          %v = tile.load %from
          {body}
          tile.store %r, %to
        }}"""
    stage.run(source, x, y)
    np.testing.assert_array_equal(y, like)


@pytest.mark.parametrize("clauses", ["warps 4", "cluster 4 warps 2", "cluster 16 warps 1"])
def test_scans(stage, rng, clauses):
    x = rng.integers(-99, 99, (3, 1000), np.int32)
    body = "%s = tile.scan sum %v axis 1\n%r = tile.scan max %s axis 1 reverse"
    like = np.maximum.accumulate(x.cumsum(1, np.int32)[:, ::-1], 1)[:, ::-1].copy()
    by_rows(stage, body, x, like, 2, clauses)


@pytest.mark.parametrize("clauses", ["warps 16", "cluster 2 warps 16", "cluster 16 warps 2"])
def test_exchanges_in_a_loop(stage, rng, clauses):
    """Five exchanges use each landing zone in both of its phases."""
    x = rng.integers(-99, 99, (2, 1024), np.int32)
    body = """
        %r = tile.for %i = 0 to 5 carry(%w = %v) {
          %top = tile.reduce max %w over [1] keep
          %tops = tile.broadcast %top : i32[1, 1024]
          %rest = tile.sub %tops, %w
          %next = tile.xor %rest, %v
          tile.yield %next
        }"""
    like = x
    for _ in range(5):
        like = (like.max(1, keepdims=True) - like) ^ x
    by_rows(stage, body, x, like, 1, clauses)


@pytest.mark.parametrize("clauses", ["warps 8", "cluster 8 warps 4"])
@pytest.mark.parametrize("dtype", [np.int8, np.int32])
@pytest.mark.parametrize("columns", [3, 64])
def test_columns(stage, rng, clauses, dtype, columns):
    x = rng.integers(-99, 99, (256, columns), dtype)
    body = f"""
        %top = tile.reduce max %v over [0] keep
        %tops = tile.broadcast %top : {TYPES[x.dtype.name]}[256, {columns}]
        %r = tile.xor %tops, %v"""
    by_rows(stage, body, x, x.max(0) ^ x, 256, clauses)


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32])
@pytest.mark.parametrize(
    ("columns", "rows", "clauses"), [(781, 4, ""), (17, 64, ""), (1001, 1, "cluster 4")]
)
def test_odd_rows(stage, rng, dtype, columns, rows, clauses):
    x = rng.integers(-99, 99, (2 * rows + 3, columns), dtype)
    clauses += " attributes {tile_gpu.staged = true}"
    by_rows(stage, "%r = tile.neg %v", x, -x, rows, clauses)


@pytest.mark.parametrize("clauses", ["", "warps 8", "cluster 2"])
def test_swaps(stage, rng, clauses):
    x = rng.integers(-99, 99, (5, 512), np.int32)
    body, like = ["%w0 = tile.neg %v"], -x
    for step, size in enumerate([2, 8, 64, 512]):
        body += [
            f"%g{step} = tile.gather %w{step}[d0, d1 + {size - 1} - (d1 mod {size}) * 2]"
            " : i32[2, 512]",
            f"%m{step} = tile.max %w{step}, %g{step}",
            f"%w{step + 1} = tile.add %m{step}, %w{step}",
        ]
        like = like + np.maximum(like, like[:, np.arange(512) ^ (size - 1)])
    by_rows(stage, "\n".join([*body, "%r = tile.neg %w4"]), x, -like, 2, clauses)
