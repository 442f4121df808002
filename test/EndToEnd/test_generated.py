"""Each stage and each target against the unlowered program, on generated kernels.

For a longer run: `PYTHONPATH=benchmarks python test/EndToEnd/test_generated.py FIRST COUNT`,
with stage names after them to pick some. `--show` prints one kernel.
"""

import sys

import numpy as np
import pytest

from arrays import Guarded
from generator import Array, Generator
from schedules import SIGNS, find_schedules
from seeds import run_seeds
from stages import STAGES
from tile_capi import TileError, why_unavailable
from whole_generator import WholeGenerator

# From this seed on, kernels are over whole tensors and have no grid.
FIRST_WHOLE = 1_000_000
WHOLE_SEEDS = range(FIRST_WHOLE, FIRST_WHOLE + 54)
WHOLE_STAGES = ("tile-tiling", "tile-scalarize", "general", "cpu", "cuda", "npu")
# What tiling says of a large tile that a statement carries, or that is overwritten in between.
REFUSALS = ("cannot be computed in parts", "doing it in parts would change")
# And an NPU, of such tiles if together they overflow its unified buffer.
REFUSALS += ("the buffers in ub need",)


def run(stage, program):
    arguments = [
        Guarded(argument.values, argument.layout) if isinstance(argument, Array) else argument
        for argument in program.arguments
    ]
    stage.run(program.source, *(getattr(argument, "array", argument) for argument in arguments))
    results = [argument for argument in arguments if isinstance(argument, Guarded)]
    for result in results:
        result.assert_canaries_alive()
    return [result.array for result in results]


def assert_same_bits(found, expected, where):
    bits = f"u{expected.itemsize}"
    same = (found.copy().view(bits) == expected.copy().view(bits)) | (
        (found != found) & (expected != expected)
    )
    if not np.all(same):
        at = tuple(np.argwhere(~np.asarray(same))[0].tolist())
        raise AssertionError(f"{where}{list(at)}: expected {expected[at]}, found {found[at]}")


def generate(seed, stages=()):
    """An NPU moves only whole bytes, so its programs have no packed arguments."""
    kind = WholeGenerator if seed >= FIRST_WHOLE else Generator
    return kind(seed, has_packed=not any(stage.target == "npu" for stage in stages))


def compare(seed, stages):
    """Returns whether the compiler took the program."""
    program = generate(seed, stages)
    expected = run(STAGES[0], program)
    for stage in stages:
        try:
            found = run(stage, program)
        except TileError as error:
            if any(refusal in str(error) for refusal in REFUSALS):
                return False
            raise AssertionError(f"seed {seed}, {stage.name}: {error}") from None
        for number, pair in enumerate(zip(found, expected, strict=True)):
            assert_same_bits(*pair, f"seed {seed}, {stage.name}: array {number}")
    return True


@pytest.mark.parametrize("first", range(0, 150, 50))
def test_generated_programs_agree(stage, first):
    taken = [compare(seed, [stage]) for seed in range(first, first + 50)]
    assert sum(taken) >= 45


@pytest.mark.parametrize(
    "stage",
    [stage for stage in STAGES if stage.name in WHOLE_STAGES],
    ids=lambda stage: stage.name,
    indirect=True,
)
def test_generated_whole_tensors_agree(stage):
    # The general variant's blocks overhang short rows by far, which is slow to interpret.
    seeds = WHOLE_SEEDS[:16] if stage.general else WHOLE_SEEDS
    taken = [compare(seed, [stage]) for seed in seeds]
    assert sum(taken) >= 0.8 * len(taken)


def find_generated_schedules(seed):
    program = generate(seed)
    arguments = [
        Guarded(argument.values, argument.layout).array if isinstance(argument, Array) else None
        for argument in program.arguments
    ]
    try:
        return find_schedules(program.source, arguments)
    except AssertionError as error:
        if any(refusal in str(error) for refusal in REFUSALS):
            return frozenset()
        raise


def test_the_seeds_reach_every_schedule():
    """Only kernels with a grid have programs to cut anew."""
    seeds = [*WHOLE_SEEDS, *range(150)]
    missing = set(SIGNS)
    while missing and seeds:
        missing -= find_generated_schedules(seeds.pop(0))
    assert not missing


def check(seed, names):
    return compare(seed, [stage for stage in STAGES if stage.name in names])


if __name__ == "__main__":
    known = [stage.name for stage in STAGES[1:] if not why_unavailable(stage.target)]
    sys.exit(run_seeds(__doc__, known, lambda seed: generate(seed).source, check))
