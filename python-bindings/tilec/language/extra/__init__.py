"""Where Triton keeps `libdevice`."""

from tilec.language import libdevice
from tilec.language.extra import cuda

__all__ = ["cuda", "libdevice"]
