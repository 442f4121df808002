"""The places where a program can run: the interpreter after any pass, and each target."""

import functools
import re
from dataclasses import dataclass

from commands import tile_opt
from storage import in_memory
from tile_capi import Arguments, Program


def _list_passes(pipeline):
    listing = tile_opt(f"--{pipeline}", "--dump-pass-pipeline").stderr
    return tuple(re.findall(r"^ +([\w-]+)", listing, re.MULTILINE))


PASSES = _list_passes("tile-to-threads")
# These change only kernels with large dots, and the next stage shows what they have done.
_NO_STAGES = (
    "tile-repack",
    "tile-select-mma",
    "tile-persist",
    "tile-specialize-warps",
    "tile-overlap-mma",
)


@dataclass(frozen=True)
class Stage:
    name: str
    target: str
    pipeline: str | None = None
    general: bool = False  # The variant for any arguments, not one made for these.
    arch: str | None = None

    @property
    def is_for_cpu(self):
        return "cpu" in self.target + (self.pipeline or "")

    def run(self, source, *arguments, entry=None):
        """Runs `source` on NumPy arrays and Scalars."""
        with in_memory(arguments) as stored:
            _load(self, source).run(Arguments(*stored), entry)


# Sharing a program is faster, and it puts the guards of its earlier variants to the test.
@functools.lru_cache(maxsize=64)
def _load(stage, source):
    return Program(
        source, target=stage.target, arch=stage.arch, pipeline=stage.pipeline, general=stage.general
    )


LOWERED = tuple(
    Stage(name, "interpreter", ",".join(PASSES[:end]))
    for end, name in enumerate(PASSES, 1)
    if name not in _NO_STAGES
)
GENERAL = Stage("general", "interpreter", "tile-to-threads", general=True)
CUDA = Stage("cuda", "cuda")
CPU = Stage("cpu", "cpu")
# The general variant also stands for a machine with other vectors.
CPU_STAGES = (CPU, Stage("cpu-general", "cpu", general=True, arch="cpu128"))
NPU = Stage("npu", "npu")
STAGES = (
    Stage("unlowered", "interpreter"),
    *LOWERED,
    GENERAL,
    Stage("tile-vectorize", "interpreter", "tile-set-target{target=cpu256},tile-vectorize"),
    Stage("tile-to-vectors", "interpreter", "tile-to-vectors{arch=cpu512}"),
    *CPU_STAGES,
    NPU,
    CUDA,
    Stage("cuda-general", "cuda", general=True),
)
