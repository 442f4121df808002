"""Rows divided by one number each, which a GPU does with one reciprocal."""

import numpy as np

from tile_capi import Arguments, Program

SOURCE = """
tile.kernel @divide(%a: view<f32[M, 512]>, %b: view<f32[M]>, %q: view<f32[M, 512]>)
    grid [M] warps 1 {
  %dividends = tile.buffer_load %a[program.x, d0] : f32[512]
  %divisor = tile.buffer_load %b[program.x]
  %quotients = tile.div %dividends, %divisor
  tile.buffer_store %quotients, %q[program.x, d0]
}"""


def check(stage, a, b):
    found = np.zeros_like(a)
    stage.run(SOURCE, a, b, found)
    with np.errstate(all="ignore"):
        expected = a / b[:, None]
    same = (found.view(np.uint32) == expected.view(np.uint32)) | (
        np.isnan(found) & np.isnan(expected)
    )
    wrong = [(a[row, column], b[row]) for row, column in np.argwhere(~same)[:5]]
    assert not wrong


def test_a_row_needs_no_division_instruction():
    a = np.zeros((2, 512), np.float32)
    program = Program(SOURCE)
    code = program.translate("ptx", Arguments(a, a[:, 0].copy(), a.copy()))
    assert b"div.rn" not in code
    assert code.count(b"rcp.approx") == 1


def test_quotients_next_to_a_tie(native, rng):
    """With b * m + d = a * 2^25 for an odd m and a small d, a / b all but ties."""
    b = rng.integers(2**22, 2**23, 4000) * 2 + 1
    b[0] = 2**24 - 1
    inverse = np.array([pow(int(one), -1, 2**25) for one in b])
    d = rng.integers(-4, 4, (b.size, 512)) * 2 + 1
    a = (b[:, None] * (-d * inverse[:, None] % 2**25) + d) >> 25
    scale = rng.integers(-150, 104, (2, b.size))
    check(
        native,
        np.ldexp(a, scale[0, :, None]).astype(np.float32),
        np.ldexp(b, scale[1]).astype(np.float32),
    )


def test_every_pair_of_exponents(native, rng):
    """A row has one exponent, so that each limit of the fast range is met from both sides."""
    exponents = np.arange(256, dtype=np.uint32) << 23
    above, below = (grid.ravel() for grid in np.meshgrid(exponents, exponents))
    a = rng.integers(0, 2**32, (above.size, 512), np.uint32) & 0x807FFFFF | above[:, None]
    b = rng.integers(0, 2**32, below.size, np.uint32) & 0x807FFFFF | below
    check(native, a.view(np.float32), b.view(np.float32))


def test_special_values_and_subnormal_ties(native, rng):
    least, most = np.finfo(np.float32).smallest_subnormal, np.finfo(np.float32).max
    values = np.float32(
        [0, 1, 3, 6, 10, 14, least, 3 * least, 15 * least, 21 * least, most, np.inf]
    )
    values = np.concatenate([values, -values, np.float32([np.nan])])
    first, b = (grid.ravel() for grid in np.meshgrid(values, values))
    a = rng.standard_normal((b.size, 512), np.float32)
    a[:, ::37] = first[:, None]
    check(native, a, b)
