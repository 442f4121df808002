"""Random numbers from Philox, the same as Triton's."""

from __future__ import annotations

from math import tau
from typing import Any

from tilec._core import Error
from tilec._dtypes import uint32, uint64
from tilec._frontend import values
from tilec._frontend.trace import current
from tilec._frontend.values import Value
from tilec.language._bits import mulhi
from tilec.language._lanewise import maximum
from tilec.language.math import cos, log, sin, sqrt

__all__ = [
    "pair_uniform_to_normal",
    "philox",
    "philox_impl",
    "rand",
    "rand4x",
    "randint",
    "randint4x",
    "randn",
    "randn4x",
    "uint_to_uniform_float",
]

# For each width of word, the two multipliers and the two steps of the key.
_CONSTANTS = {
    32: (0xD2511F53, 0xCD9E8D57, 0x9E3779B9, 0xBB67AE85),
    64: (0xD2E7470EE14C6C93, 0xCA5A826395121157, 0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B),
}


def _width(word: Any) -> int:
    dtype = values.to_value(word).dtype
    if dtype.is_floating() or dtype.primitive_bitwidth not in _CONSTANTS:
        raise Error(f"expected an integer of 32 or 64 bits, found {dtype}")
    return dtype.primitive_bitwidth


def philox_impl(c0: Any, c1: Any, c2: Any, c3: Any, k0: Any, k1: Any, n_rounds: int = 10) -> Any:
    """Four words from a counter and a key, whose words are as wide as `c0`."""
    word = uint32.with_width(_width(c0))
    first, second, step0, step1 = map(word, _CONSTANTS[word.primitive_bitwidth])
    a, b, c, d, k0, k1 = map(word, (c0, c1, c2, c3, k0, k1))
    for _ in range(n_rounds):
        a, b, c, d = mulhi(second, c) ^ b ^ k0, second * c, mulhi(first, a) ^ d ^ k1, first * a
        k0, k1 = k0 + step0, k1 + step1
    return a, b, c, d


def philox(seed: Any, c0: Any, c1: Any, c2: Any, c3: Any, n_rounds: int = 10) -> Any:
    return philox_impl(c0, c1, c2, c3, uint64(seed), uint64(seed) >> _width(c0), n_rounds)


def uint_to_uniform_float(x: Any) -> Any:
    """An f32 from 0 up to 1."""
    width = _width(x)
    bits = values.to_value(x).to(f"int{width}")
    return (bits ^ bits >> width - 1).to("float32") * ((1 - 2.0**-24) / 2 ** (width - 1))


def pair_uniform_to_normal(u1: Any, u2: Any) -> tuple[Any, Any]:
    """The Box-Muller transform."""
    radius = sqrt(-2 * log(maximum(u1, 1e-7)))
    return radius * cos(tau * u2), radius * sin(tau * u2)


def randint4x(seed: Any, offset: Any, n_rounds: int = 10) -> Any:
    counter = values.to_value(offset)
    if counter.dtype.is_floating():
        raise Error(f"expected offsets that are integers, found {counter.dtype}")
    high = counter >> 32 if counter.dtype.primitive_bitwidth > 32 else counter * 0
    return philox(seed, uint32(counter), high, counter * 0, counter * 0, n_rounds)


def rand4x(seed: Any, offsets: Any, n_rounds: int = 10) -> tuple[Any, ...]:
    return tuple(map(uint_to_uniform_float, randint4x(seed, offsets, n_rounds)))


def randn4x(seed: Any, offset: Any, n_rounds: int = 10) -> tuple[Any, ...]:
    a, b, c, d = rand4x(seed, offset, n_rounds)
    return *pair_uniform_to_normal(a, b), *pair_uniform_to_normal(c, d)


def _first(distribution: str, all_four: Any) -> Any:
    """The dialect has the first word of 10 rounds as one op."""

    def function(seed: Any, offset: Any, n_rounds: int = 10) -> Any:
        if n_rounds != 10:
            return all_four(seed, offset, n_rounds)[0]
        key, counter = values.to_value(seed), values.to_value(offset)
        handle = current().emit(f"tile.random {distribution} {{}}, {{}}", key.ir, counter.ir)
        return Value.of(handle, counter.valid)

    function.__name__ = function.__qualname__ = all_four.__name__.removesuffix("4x")
    return function


rand, randn = _first("uniform", rand4x), _first("normal", randn4x)
randint = _first("bits", randint4x)
