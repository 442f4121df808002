"""Which schedules `--tile-tiling` picks for a kernel and its arguments."""

import functools
import re

import numpy as np

from commands import tile_opt

# What each schedule leaves in the remarks or the IR.
SIGNS = {
    "blocks": r"split in blocks of",
    "merged": r"axes are merged",
    "flat windows": r"merged into one of extent \(\(\w+ \+ 1\) floordiv 2\) \* \(\(",
    "too small": r"cut anew, as they are too small",
    "too large": r"cut anew, as they are too large",
    "persistent": r"schedule persistent",
    "looped": r"(?s)is looped in sub-blocks.*schedule looped",
    "cluster": r"on clusters of",
    "parts": r"the reduction is split into parts",
    "parts of totals": r"the totals are split into parts",
    "online": r"one online pass",
    "scan loop": r"scanned in blocks of",
    "look-back": r"scanned with look-back",
    "two levels": r"(?s)with look-back.*tile\.while.*tile\.while",
    "columns look back": r"(?s)with look-back.*ui64\[16, ",
    "scan parts": r"the scan is split into parts",
    "network": r"tile\.gather .*\(d\d mod 2\) \* 2",
    "steps": r"\n +steps \[",
    "workspace": r"tile\.declare global dynamic",
}


def with_example(source, arguments):
    """`source`, with the sizes, strides and alignment of `arguments` as its example."""
    head, body = source.split(" {\n", 1)
    example = {}
    parameters = re.findall(r"%(\w+): (?:view<\w+(?:\[(.*?)\])?>)?", head)
    for (name, sizes), array in zip(parameters, arguments, strict=True):
        if not isinstance(array, np.ndarray):
            continue
        for axis, size in enumerate(sizes.split(", ") if sizes else []):
            if size.isidentifier():
                example[size] = array.shape[axis]
            example[f"{name}.stride{axis}"] = array.strides[axis] // array.itemsize
        # Distinct, and the same in each run.
        example[f"{name}.address"] = (len(example) << 32) + array.ctypes.data % 16
    facts = ", ".join(f"{symbol} = {value}" for symbol, value in example.items())
    return f"{head} example [{facts}] {{\n{body}"


@functools.cache
def _find(source, target):
    result = tile_opt(
        f"--tile-set-target=target={target}",
        "--tile-specialize",
        "--tile-tiling",
        "--tile-reduction-layout",
        "--remarks-filter=tile-tiling",
        "--remark-format=emitRemark",
        source=source,
    )
    # Leave out the lines of source that remarks quote.
    text = "\n".join(re.findall(r"remark: .*", result.stderr)) + result.stdout
    return frozenset(name for name, sign in SIGNS.items() if re.search(sign, text))


def find_schedules(source, arguments, target="sm_90a"):
    """The keys of `SIGNS` that the variant for `arguments` has."""
    return _find(with_example(source, arguments), target)
