"""The functions of CUDA's libdevice, for every target."""

# ruff: noqa: F403

from tilec.language import _rounding
from tilec.language._bessel import *
from tilec.language._bits import *
from tilec.language._rounding import nextafter as nextafter
from tilec.language._special import *
from tilec.language.math import *

globals().update(_rounding.FUNCTIONS)
