"""What only a GPU has."""

from typing import Any

from tilec.language import libdevice
from tilec.language._assembly import inline_asm_elementwise

__all__ = ["globaltimer", "libdevice", "smid"]


def globaltimer() -> Any:
    """The GPU's clock, in nanoseconds."""
    return inline_asm_elementwise("mov.u64 $0, %globaltimer;", "=l", [], "int64", False, 1)


def smid() -> Any:
    """The number of the multiprocessor."""
    return inline_asm_elementwise("mov.u32 $0, %smid;", "=r", [], "int32", True, 1)
