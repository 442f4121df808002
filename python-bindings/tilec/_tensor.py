"""Symbolic tensors, which an arrangement turns into views."""

from __future__ import annotations

import copy
import importlib
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tilec import _core, _steps
from tilec._core import Error, Expr
from tilec._steps import Step, wrap_axis
from tilec._symbol import Size, Symbol, to_expr, to_size


def _sizes(sizes: Iterable[Any]) -> tuple[Size, ...]:
    return tuple(size if isinstance(size, Symbol) else operator.index(size) for size in sizes)


class Tensor:
    """One level of a view. Its `dtype` is the next level, or else the type of its numbers.

    Invalid lanes read `other`. Rank 0 is a scalar, and a kernel is compiled for each value of a
    `constexpr` one. `dtype` and `value` bind only where there are no arguments to take them from.
    `shape_options` are hints, as every size may vary from call to call.
    """

    def __init__(
        self,
        ndim: int | None = None,
        shape: Iterable[Size | None] | None = None,
        dtype: Any = None,
        jagged_dim: int | None = None,
        other: Any = None,
        shape_options: object = None,
        constexpr: bool | None = None,
        value: Any = None,
        name: str | None = None,
    ) -> None:
        if shape is None and ndim is None:
            raise ValueError("a tensor needs `ndim` or `shape`")
        self.shape = (None,) * (ndim or 0) if shape is None else shape
        if ndim is not None and ndim != self.ndim:
            raise ValueError(f"`ndim` is {ndim}, but `shape` has {self.ndim} sizes")
        if constexpr and self.ndim:
            raise ValueError("only a tensor of rank 0 can be `constexpr`")
        if value is not None and not constexpr:
            raise ValueError("only a `constexpr` tensor can have a `value`")
        if jagged_dim is not None and not 0 < jagged_dim < self.ndim:
            raise ValueError("`jagged_dim` must be an axis after the first, which is the batch")
        self.jagged_dim = jagged_dim
        self.other = other
        self.constexpr = constexpr
        self.value = value
        self.name = name
        self._dtype = dtype
        self._source: Tensor | None = None
        self._steps: tuple[Step, ...] = ()
        # The steps that made the level from which `_steps` lead to this one. Empty if outermost.
        self._birth: tuple[object, ...] = ()

    @property
    def shape(self) -> tuple[Size, ...]:
        return self._shape

    @shape.setter
    def shape(self, sizes: Iterable[Size | None]) -> None:
        self._shape = _sizes(Symbol(None) if size is None else size for size in sizes)

    @property
    def dtype(self) -> Any:
        return self._dtype

    @dtype.setter
    def dtype(self, inner: Any) -> None:
        births = [x._birth if isinstance(x, Tensor) else None for x in (self._dtype, inner)]
        if births[0] != births[1]:
            raise Error("a level can be replaced only by a view of that same level")
        self._dtype = inner

    @property
    def source(self) -> Tensor:
        return self._source or self

    @property
    def ndim(self) -> int:
        return len(self._shape)

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def innermost(self) -> Tensor:
        return self.levels()[-1]

    def levels(self) -> list[Tensor]:
        """This level and those inside it."""
        return [self, *self._dtype.levels()] if isinstance(self._dtype, Tensor) else [self]

    def steps(self) -> list[Step]:
        """The meta-operations that made this level and those inside it."""
        return [
            step._replace(level=step.level + depth)
            for depth, level in enumerate(self.levels())
            for step in level._steps
        ]

    def __repr__(self) -> str:
        return "Tensor" + "".join(str(list(level.shape)) for level in self.levels())

    def tile(
        self,
        tile_shape: Iterable[Size],
        strides: Iterable[Size] | None = None,
        dilation: Iterable[Size] | None = None,
        floor_mode: bool = False,
    ) -> Tensor:
        """Adds a level of blocks. -1 is a whole axis, and as a stride the block's size."""
        lists = {"": tile_shape, "strides": strides, "dilation": dilation}
        given = {word: _sizes(sizes) for word, sizes in lists.items() if sizes is not None}
        syntax = " ".join(f"{word} [{{}}]" for word in given) + " floor" * bool(floor_mode)
        return self._then(Step("tile", syntax, tuple(given.values())))

    def expand(self, shape: Iterable[Size]) -> Tensor:
        """Repeats index 0 of each axis whose size is not -1."""
        return self._then(Step("expand", "[{}]", (_sizes(shape),)))

    def squeeze(self, dim: int | Iterable[int]) -> Tensor:
        axes = [
            wrap_axis(axis, self.ndim) for axis in (dim if isinstance(dim, Iterable) else [dim])
        ]
        return self._then(Step("squeeze", str(axes)))

    def unsqueeze(self, dim: int) -> Tensor:
        return self._then(Step("unsqueeze", str(wrap_axis(dim, self.ndim + 1))))

    def permute(self, dims: Iterable[int]) -> Tensor:
        return self._then(Step("permute", str([wrap_axis(axis, self.ndim) for axis in dims])))

    def flatten(self, start_dim: int | None = None, end_dim: int | None = None) -> Tensor:
        """Merges the axes `start_dim:end_dim`, in row-major order."""
        start, end, _ = slice(start_dim, end_dim).indices(self.ndim)
        if start == end:
            return self.unsqueeze(start)
        return self._then(Step("flatten", f"from {start} to {end}"))

    def ravel(self) -> Tensor:
        """Joins this level and all inside it into one."""
        levels = self.levels()
        joined = self._copy([size for level in levels for size in level.shape], levels[-1].dtype)
        joined._steps = (*self.steps(), Step("ravel"))
        return joined

    def pad(self, pad: Iterable[tuple[Size, Size]]) -> Tensor:
        """Adds invalid lanes before and after each axis. A negative amount crops."""
        pairs = list(pad)
        amounts = _sizes(low for low, _ in pairs), _sizes(high for _, high in pairs)
        return self._then(Step("pad", "low [{}] high [{}]", amounts))

    def __getitem__(self, key: object) -> Tensor:
        view = self._copy(self.shape, self.dtype)
        for step in _steps.subscript_steps(_steps.spell_out(key, self.ndim)):
            if step.name == "take":
                (at,), size = step.holes, view.shape[int(step.syntax.split()[1])]
                if isinstance(at, int) and isinstance(size, int) and not -size <= at < size:
                    raise IndexError(f"index {at} is outside an axis of size {size}")
            view = view._then(step)
        return view

    def _copy(self, shape: Iterable[Size], inner: object) -> Tensor:
        view = copy.copy(self)
        view._source, view._shape, view._dtype = self.source, tuple(shape), inner
        return view

    def _then(self, step: Step) -> Tensor:
        _, view = _replay(self.shape, [step], to_expr)
        origins = [*self.shape, *step.sizes()]
        shapes = [[to_size(size, origins) for size in level] for level in view.type.levels]
        result = self._copy(shapes[0], self.dtype)
        result._steps = (*self._steps, step)
        if len(shapes) > 1:
            inner = result._dtype = self._copy(shapes[1], self.dtype)
            # Tensors that are arranged alike may exchange levels, so sizes do not count.
            inner._steps, inner._birth = (), (self._birth, *(s.syntax for s in result._steps))
        return result

    def subs(self, subs: Mapping[Any, Any]) -> Tensor:
        """This view with values for symbols, and for the sizes of tensors.

        As in `{x: {"shape": (5, 6)}, BLOCK: 2}`. A `Tensor` may stand for the inner dict.
        """
        values: dict[Expr, Size] = {}
        for old, new in subs.items():
            if isinstance(old, Tensor):
                shape = new.shape if isinstance(new, Tensor) else new["shape"]
                pairs = list(zip(old.shape, shape, strict=True))
            else:
                pairs = [(old, new)]
            values.update((name.expr, size) for name, size in pairs if isinstance(name, Symbol))
        replacements = [(name, to_expr(size)) for name, size in values.items()]

        def substitute(size: Size) -> Size:
            return to_size(to_expr(size).substitute(replacements), [size, *values.values()])

        view = copy.copy(self.source)
        view.shape = map(substitute, view.shape)
        for step in self.outermost_steps():
            view = view._then_inside(step.map(substitute))
        return view

    def outermost_steps(self) -> list[Step]:
        if self._birth:
            raise Error("expected a whole view, found one of its inner levels")
        return self.steps()

    def _then_inside(self, step: Step) -> Tensor:
        if not step.level:
            return self.ravel() if step.name == "ravel" else self._then(step)
        return self._copy(self.shape, self.dtype._then_inside(step._replace(level=step.level - 1)))

    def eval(self, subs: Mapping[Any, Any] | None = None) -> Any:
        """A NumPy array with the axes of all levels: each lane's row-major position in the source,
        or -1 where the lane is invalid."""
        if subs:
            return self.subs(subs).eval()
        sizes = [_known(size) for size in self.source.shape]
        builder, view = _replay(sizes, self.outermost_steps(), lambda x: Expr(_known(x)))
        coordinates, conditions = builder.access(view)
        offset = Expr(0)
        for axis, coordinate in enumerate(coordinates):
            offset += coordinate * Expr(math.prod(sizes[axis + 1 :]))
        shape = [size.constant or 0 for size in view.type.shape]
        numpy = importlib.import_module("numpy")
        return numpy.frombuffer(offset.tabulate(conditions, shape), "int64").reshape(shape).copy()


def arrange(arrangement: Callable[..., Any], tensors: Iterable[Any]) -> tuple[Any, ...]:
    """The views that an arrangement gives, be it one or several."""
    arranged = arrangement(*tensors)
    return tuple(arranged) if isinstance(arranged, Iterable) else (arranged,)


def _known(size: Size) -> int:
    value = to_expr(size).constant
    if value is None:
        raise Error(f"the size {size} has no value; give it one in `subs`")
    return value


def _replay(
    shape: Sequence[Size], steps: Iterable[Step], convert: Callable[[Size], Expr]
) -> tuple[_core.Builder, _core.Value]:
    builder = _core.Builder(_core.Module())
    source = _steps.stand_in(builder.create, [convert(size) for size in shape])
    return builder, _steps.apply(builder.create, source, (step.map(convert) for step in steps))
