"""Generated kernels with dots against NumPy, lowered to threads in the interpreter and on a GPU.

For a longer run: `PYTHONPATH=benchmarks python test/EndToEnd/test_generated_dots.py FIRST COUNT`,
with the names of variants after them to pick some. `--show` prints one kernel, with an example.
"""

import functools
import sys

import pytest
from numpy.testing import assert_array_equal

from commands import tile_opt
from dot_generator import DotKernel
from schedules import with_example
from seeds import run_seeds
from stages import CUDA, GENERAL, NPU, Stage
from tile_capi import Arguments, Program, TileError, why_unavailable

SEEDS = (5, 14, 17, 20, 23, 25, 27, 28, 32, 37, 39, 42, 45, 47, 53, 54, 117, 153, 335)
THREADS = Stage("threads", "interpreter", "tile-to-threads")
VARIANTS = (
    THREADS,
    Stage("sm_80", "interpreter", "tile-set-target{target=sm_80},tile-to-threads"),
    GENERAL,
    Stage("ahead", "interpreter"),
    NPU,
    CUDA,
    Stage("cuda-general", "cuda", general=True),
    Stage("cuda-ahead", "cuda"),
)


@functools.lru_cache(maxsize=4)
def lower(source):
    return tile_opt("--tile-to-threads", source=source).stdout


def list_arrays(arguments):
    return [argument.array for argument in arguments.values()]


def compare(seed, stage):
    """The second launch has other sizes and layouts, and so tests the guard of the first."""
    kernel = DotKernel(seed)
    source = lower(kernel.source) if stage.name.endswith("ahead") else kernel.source
    for launch in range(2):
        arguments = kernel.arguments(launch)
        expected = kernel.expect(arguments)
        stage.run(source, *list_arrays(arguments))
        for name, array in expected.items():
            found = arguments[name].array.astype("d")
            assert_array_equal(found, array.astype("d"), f"seed {seed}, launch {launch}: {name}")
            arguments[name].assert_canaries_alive()


def translate(seed, to="ptx"):
    kernel = DotKernel(seed)
    examples = Arguments(*list_arrays(kernel.arguments(0)))
    return Program(kernel.source, target="interpreter").translate(to, examples)


@pytest.mark.parametrize("stage", VARIANTS, ids=lambda stage: stage.name, indirect=True)
def test_generated_dots_agree(stage):
    # The variants for any sizes have large blocks, which are slow to interpret.
    for seed in SEEDS if stage is THREADS or stage.target == "cuda" else SEEDS[:6]:
        compare(seed, stage)


def test_the_seeds_reach_every_unit():
    ptx = b"".join(map(translate, SEEDS)).decode()
    signs = (
        "s32.s8",
        "e4m3.e4m3",
        "bf16.bf16",
        "tensor.3d",
        "complete_tx",
        "bulk_group",
        "griddep",
    )
    assert [sign for sign in signs if sign not in ptx] == []


def show(seed):
    kernel = DotKernel(seed)
    return with_example(kernel.source, list_arrays(kernel.arguments(0)))


def check(seed, names):
    variants = {stage.name: stage for stage in VARIANTS}
    for name in names:
        try:
            if name in variants:
                compare(seed, variants[name])
            else:
                translate(seed, name)
        except (AssertionError, TileError) as error:
            raise AssertionError(f"{name}: {error}") from None
    return True


if __name__ == "__main__":
    # Only the conversion finds that shared memory overflows.
    known = ["ptx", "cubin", *(one.name for one in VARIANTS if not why_unavailable(one.target))]
    sys.exit(run_seeds(__doc__, known, show, check))
