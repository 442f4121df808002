"""Number types and pointer types."""

from __future__ import annotations

import dataclasses
import functools
import importlib
from typing import Any

from tilec import _core

__all__ = [
    "bfloat16", "block_type", "dtype", "float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn",
    "float8_e4m3", "float8_e4m3b11fnuz", "float8_e8m0fnu", "float8e4nv", "float8e5", "float16",
    "float32", "float64", "index", "int1", "int8", "int16", "int32", "int64", "int128", "tfloat32",
    "uint8", "uint16", "uint32", "uint64", "uint128",
]  # fmt: skip

_BY_NAME: dict[str, DType] = {}


def _is(name: str) -> Any:
    return lambda self: self is _BY_NAME[name]


class DType:
    """A number type. Calling it in a kernel casts. Each exists once, so `is` compares them."""

    def __init__(self, name: str, ir_name: str, bits: int, *aliases: str) -> None:
        self.name = name
        self.ir_name = ir_name
        self.primitive_bitwidth = self.int_bitwidth = bits
        for key in (name, ir_name, *aliases):
            _BY_NAME[key] = self

    @functools.cached_property
    def ir(self) -> _core.Type:
        return _core.Type(self.ir_name)

    def __call__(self, value: Any) -> Any:
        from tilec._frontend import arithmetic, pointers

        is_pointer = isinstance(value, pointers.Pointer)
        return value.to(self) if is_pointer else arithmetic.cast(value, self)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return dtype, (self.name,)

    def __eq__(self, other: object) -> bool:
        is_tritons = type(other).__module__.startswith("triton.")
        return self is other or (is_tritons and _BY_NAME.get(str(other)) is self)

    def __hash__(self) -> int:
        return hash(self.name)

    def is_floating(self) -> bool:
        return "float" in self.name

    def is_int(self) -> bool:
        return not self.is_floating()

    def is_bool(self) -> bool:
        return self is int1

    def is_int_unsigned(self) -> bool:
        return self.name.startswith("uint") or self is int1

    def is_int_signed(self) -> bool:
        return self.is_int() and not self.is_int_unsigned()

    def is_fp8(self) -> bool:
        return self.name.startswith("float8")

    is_fp16, is_bf16, is_fp32, is_fp64 = map(_is, ("fp16", "bf16", "fp32", "fp64"))
    is_fp8e4nv, is_fp8e5, is_int1 = map(_is, ("fp8e4nv", "fp8e5", "int1"))
    is_int8, is_int16, is_int32, is_int64 = map(_is, ("i8", "i16", "i32", "i64"))
    is_uint8, is_uint16, is_uint32, is_uint64 = map(_is, ("u8", "u16", "u32", "u64"))

    def is_standard_floating(self) -> bool:
        return self in (float16, bfloat16, float32, float64)

    def get_int_min_value(self) -> int:
        return int(self.min)

    def get_int_max_value(self) -> int:
        return int(self.max)

    def is_ptr(self) -> bool:
        return False

    is_block = is_ptr

    @property
    def scalar(self) -> DType:
        return self

    @property
    def itemsize(self) -> int:
        return (self.primitive_bitwidth + 7) // 8

    @property
    def exponent_width(self) -> int:
        return self.ir.float_format[0]

    @property
    def fp_mantissa_width(self) -> int:
        return self.ir.float_format[1]

    @property
    def min(self) -> int | float:
        """The least finite value."""
        if self.is_floating():
            return self.ir.float_format[2]
        return -(1 << self.primitive_bitwidth - 1) if self.is_int_signed() else 0

    @property
    def max(self) -> int | float:
        """The greatest finite value."""
        if self.is_floating():
            return self.ir.float_format[3]
        return (1 << self.primitive_bitwidth - self.is_int_signed()) - 1

    @property
    def numpy(self) -> Any:
        """NumPy's type. The floats that NumPy lacks come from ml_dtypes."""
        name = {"int1": "bool_", "index": "int64", "tfloat32": "float32"}.get(self.name, self.name)
        numpy = importlib.import_module("numpy")
        home = numpy if hasattr(numpy, name) else importlib.import_module("ml_dtypes")
        return numpy.dtype(getattr(home, name))

    def with_width(self, bits: int) -> DType:
        """The standard float, or the integer of the same signedness, of another width."""
        kind = "float" if self.is_floating() else "int" if self.is_int_signed() else "uint"
        return dtype(f"{kind}{bits}")


int1 = DType("int1", "i1", 1, "bool", "u1")
int8, int16, int32, int64, int128 = (DType(f"int{n}", f"i{n}", n) for n in (8, 16, 32, 64, 128))
uint8, uint16, uint32, uint64, uint128 = (
    DType(f"uint{n}", f"ui{n}", n, f"u{n}") for n in (8, 16, 32, 64, 128)
)
index = DType("index", "index", 64)
float16, float32, float64 = (DType(f"float{n}", f"f{n}", n, f"fp{n}") for n in (16, 32, 64))
bfloat16 = DType("bfloat16", "bf16", 16)
tfloat32 = DType("tfloat32", "tf32", 32)
float8e5 = DType("float8_e5m2", "f8E5M2", 8, "fp8e5", "float8e5")
float8e4nv = DType("float8_e4m3fn", "f8E4M3FN", 8, "fp8e4nv", "float8e4nv")
float8_e4m3 = DType("float8_e4m3", "f8E4M3", 8)
float8_e4m3b11fnuz = DType("float8_e4m3b11fnuz", "f8E4M3B11FNUZ", 8)
float8_e8m0fnu = DType("float8_e8m0fnu", "f8E8M0FNU", 8)
float6_e2m3fn = DType("float6_e2m3fn", "f6E2M3FN", 6)
float6_e3m2fn = DType("float6_e3m2fn", "f6E3M2FN", 6)
float4_e2m1fn = DType("float4_e2m1fn", "f4E2M1FN", 4)


def dtype(like: object) -> DType:
    """The type of that name, or for that type of Python, NumPy, PyTorch or Triton."""
    if isinstance(like, DType):
        return like
    name = like.__name__ if isinstance(like, type) else str(like).removeprefix("torch.")
    found = _BY_NAME.get({"int": "int64", "float": "float32"}.get(name, name))
    if found is None:
        raise _core.Error(f"{like!r} is not a number type")
    return found


@dataclasses.dataclass(frozen=True, repr=False)
class PointerType:
    """Calling it in a kernel casts. `alignment` is bytes that divide the address, or 0."""

    element_ty: DType | PointerType
    alignment: int = 0
    const: bool = False

    def __post_init__(self) -> None:
        alignment = self.alignment
        if not isinstance(alignment, int) or alignment < 0 or alignment & (alignment - 1):
            raise _core.Error(f"expected an alignment that is a power of two, found {alignment!r}")

    def __call__(self, value: Any) -> Any:
        from tilec._frontend import pointers

        return pointers.cast(value, self)

    def __repr__(self) -> str:
        alignment = f", align {self.alignment}" * bool(self.alignment)
        return f"{'const ' * self.const}pointer<{self.element_ty}{alignment}>"

    def is_ptr(self) -> bool:
        return True

    def is_const(self) -> bool:
        return self.const

    @property
    def scalar(self) -> PointerType:
        return self

    @property
    def plain(self) -> PointerType:
        return dataclasses.replace(self, alignment=0)

    @property
    def stored(self) -> DType:
        """What the memory holds: for a pointer to pointers, addresses."""
        return self.element_ty if isinstance(self.element_ty, DType) else uint64


@dataclasses.dataclass(frozen=True)
class block_type:
    """The `type` of a tile."""

    element_ty: DType
    shape: Any

    @property
    def scalar(self) -> DType:
        return self.element_ty

    def is_block(self) -> bool:
        return True


def any_type(like: Any) -> DType | PointerType:
    """As `dtype`, but it may be a pointer type, also Triton's."""
    if isinstance(like, PointerType):
        return like
    if type(like).__name__ == "pointer_type":
        return PointerType(any_type(like.element_ty), const=like.const)
    return dtype(like)
