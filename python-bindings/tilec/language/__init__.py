"""What a kernel can call. Names and arguments are those of `triton.language`."""

# ruff: noqa: F403

from tilec._dtypes import *
from tilec._frontend import values as _values
from tilec.language import extra as extra
from tilec.language import libdevice as libdevice
from tilec.language import math as math
from tilec.language._assembly import *
from tilec.language._bessel import *
from tilec.language._bits import *
from tilec.language._blocks import *
from tilec.language._collectives import *
from tilec.language._lanewise import *
from tilec.language._memory import *
from tilec.language._microscaling import *
from tilec.language._programs import *
from tilec.language._random import *
from tilec.language._shapes import *
from tilec.language._special import *
from tilec.language._windows import *
from tilec.language.math import *

tensor = _values.Operand

__all__ = [name for name in dir() if not name.startswith("_")]
