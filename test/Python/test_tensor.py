"""Symbolic tensors, against NumPy."""

import copy
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilec
from tilec import Symbol, Tensor, debugging, visualization


@pytest.mark.parametrize(
    ("size", "options", "expected"),
    [
        (7, {"tile_shape": [3]}, [[0, 1, 2], [3, 4, 5], [6, -1, -1]]),
        (7, {"tile_shape": [3], "floor_mode": True}, [[0, 1, 2], [3, 4, 5]]),
        (6, {"tile_shape": [3], "strides": [2]}, [[0, 1, 2], [2, 3, 4], [4, 5, -1]]),
        (7, {"tile_shape": [2], "strides": [1], "dilation": [3]}, [[0, 3], [1, 4], [2, 5], [3, 6]]),
        (3, {"tile_shape": [-1]}, [[0, 1, 2]]),
    ],
)
def test_tile(size, options, expected):
    assert Tensor(shape=[size]).tile(**options).eval().tolist() == expected


def _random_step(rng, view, array):
    rank = array.ndim
    axis = int(rng.integers(rank))
    kind = rng.integers(6)
    if kind == 0:
        order = rng.permutation(rank).tolist()
        return view.permute(order), array.transpose(order)
    if kind == 1:
        return view.flatten(axis - rank), array.reshape(
            *array.shape[:axis], np.prod(array.shape[axis:])
        )
    if kind == 2:
        amounts = rng.integers(0, 3, (rank, 2)).tolist()
        return view.pad(amounts), np.pad(array, amounts, constant_values=-1)
    if kind == 3 and rank < 5 and array.size:
        shape = (*array.shape[:axis], 2, *array.shape[axis:])
        sizes = [2 if one == axis else -1 for one in range(rank + 1)]
        return view.unsqueeze(axis).expand(sizes), np.broadcast_to(
            np.expand_dims(array, axis), shape
        )
    if kind == 4 and rank > 1 and array.shape[-1]:
        return view[..., -1], array[..., -1]
    start, stop = (None if rng.random() < 0.4 else int(rng.integers(-6, 7)) for _ in "ab")
    key = (*[slice(None)] * axis, slice(start, stop, int(rng.choice([-2, -1, 1, 3]))))
    return view[key], array[key]


@pytest.mark.parametrize("seed", range(40))
def test_chains_agree_with_numpy(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 6, 3).tolist()
    source = view = Tensor(3)
    array = np.arange(np.prod(shape)).reshape(shape)
    for _ in range(4):
        view, array = _random_step(rng, view, array)
    assert_array_equal(view.eval({source: {"shape": shape}}), array)


def test_levels_can_be_replaced_and_joined():
    x, rows = Tensor(2), tilec.block_size()
    view = x.tile((rows, 2)).tile((1, -1))
    view.dtype = view.dtype.squeeze(0)
    view.dtype.dtype = view.dtype.dtype.permute((1, 0))
    assert view.innermost().shape == (2, rows)
    assert view.source is x
    values = {x: Tensor(shape=(2, 4)), rows: 2}
    expected = [[[[[0, 4], [1, 5]], [[2, 6], [3, 7]]]]]
    assert view.eval(values).tolist() == expected
    assert view.ravel().subs(values).shape == (1, 1, 2, 2, 2)
    assert tilec.eval(copy.deepcopy(view).ravel(), values).tolist() == expected


def test_symbols_simplify():
    n = Symbol("n", constexpr=True)
    assert (4 * n + 9) // 4 == n + 2
    assert n - n == 0
    assert Tensor(shape=(n, 3)).flatten().size(0) == 3 * n


def test_dead_symbols_give_their_names_back():
    assert len({repr(Tensor(1)) for _ in range(100)}) < 5


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: Tensor(2).tile((4,)), "expected 2 sizes"),
        (lambda: Tensor(shape=(3, 2)).squeeze(0), "to have size 1, found 3"),
        (lambda: Tensor(2).permute((0, 2)), "no axis 2"),
        (lambda: Tensor(1)[0, 0], "at most 1 indices"),
        (lambda: Tensor(1).eval(), "has no value"),
        (lambda: setattr(Tensor(1).tile((4,)), "dtype", Tensor(1)), "that same level"),
    ],
)
def test_refusals(action, message):
    with pytest.raises(tilec.Error, match=message):
        action()


def test_simulation(torch):
    sources, targets = debugging.simulate_arrangement(
        lambda x, s: (x.tile((2, 2)), s), (Tensor(shape=(2, 3)), Tensor(0))
    )
    assert sources[0].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert targets[0].tolist() == [[[0, 1], [3, 4]], [[2, -1], [5, -1]]]
    assert targets[1].tolist() == 0


def test_picture_shows_each_lane_and_keeps_text_as_text(tmp_path):
    color = '"/><script>'
    visualization.visualize(Tensor(shape=(5,)).tile((3,)), color, tmp_path / "x.svg")
    nodes = list(ET.parse(tmp_path / "x.svg").iter())
    assert [n.text for n in nodes if n.tag.endswith("text")] == [*"01234", None]
    assert [n.get("fill") for n in nodes if n.tag.endswith("rect")] == [color] * 5 + ["none"]


def test_a_symbol_has_powers():
    side = tilec.Symbol("side", constexpr=True)
    assert Tensor(shape=(side**2,)).eval({side: 2}).tolist() == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="an integer from 0 up"):
        side**-1
