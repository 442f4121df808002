"""What a kernel can call. Names and arguments are those of `triton.language`."""

# ruff: noqa: F403

from tilec._dtypes import *
from tilec._frontend import values as _values
from tilec.language import math as math
from tilec.language._collectives import *
from tilec.language._lanewise import *
from tilec.language._memory import *
from tilec.language._programs import *
from tilec.language._shapes import *
from tilec.language._windows import *
from tilec.language.math import *

libdevice = math
tensor = _values.Operand

__all__ = [name for name in dir() if not name.startswith("_")]
