"""Random valid kernels, with arguments, whose results have the same bits however they are lowered.

Every op is correctly rounded, and sums and dots of floats get only small whole numbers, so no
order of evaluation can change a result.
"""

import contextlib
import math
import random
from dataclasses import dataclass

import numpy as np

import arrays
from storage import INTEGERS
from tile_capi import PACKED_BITS, Scalar, numpy_dtype

STANDARD = ["f16", "bf16", "f32", "f32", "f64"]
# f8E8M0FNU has no zero, so its sums are not exact.
NARROW = ["f8E5M2", "f8E4M3", "f8E4M3FN", "f8E4M3B11FNUZ", "f6E2M3FN", "f6E3M2FN", "f4E2M1FN"]
FLOATS = [*STANDARD, "tf32", *NARROW]
TYPES = ["i1", *INTEGERS, *STANDARD, *FLOATS]
# NumPy lacks these, so they leave a kernel as another type.
STORED_AS = {"index": "i64", "i128": "i64", "ui128": "ui64", "tf32": "f32"}
ON_NUMBERS = "add sub mul max min maxnum minnum lt le eq ne gt div select fma neg abs"
ON_FLOATS = "floor ceil trunc round sqrt"
ON_INTEGERS = "and or xor not shl shr floordiv ceildiv truncdiv mod rem"
LAYOUTS = [
    *[arrays.CONTIGUOUS] * 5,
    arrays.TRANSPOSED,
    arrays.EVERY_SECOND,
    arrays.REVERSED,
    arrays.misaligned(1),
    arrays.misaligned(2),
]


@dataclass(frozen=True)
class Extent:
    text: str
    size: int


ONE = Extent("1", 1)


@dataclass(frozen=True)
class Value:
    name: str
    dtype: str
    shape: tuple = ()


@dataclass
class Array:
    values: np.ndarray
    layout: arrays.Layout


def listed(items):
    return "[" + ", ".join(getattr(item, "text", str(item)) for item in items) + "]"


def typed(dtype, shape):
    return dtype + (listed(shape) if shape else "")


def lanes(shape):
    return math.prod(max(extent.size, 1) for extent in shape)


class Generator:
    """`source` is the kernel, and `arguments` are Arrays and Scalars."""

    PROGRAM = "program.x"
    LARGEST_COLLECTIVE = 1024

    def __init__(self, seed, has_packed=True):
        self.stored_as = STORED_AS | ({} if has_packed else dict.fromkeys(PACKED_BITS, "f16"))
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.parameters, self.arguments, self.facts, self.lines = [], [], [], []
        self.count, self.depth, self.functions = 0, 1, []
        self.values, self.blocks, self.variables, self.loops = [], [], [], []

        clauses = self.plan()
        for _ in range(self.random.randint(1, 3)):
            self.load(self.pick_shape())
        self.statements(self.random.randint(2, 12))
        for value in self.values[-3:]:
            self.store(value)

        parameters, body = ", ".join(self.parameters), "\n".join(self.lines)
        clauses += f" where {listed(self.facts)}"
        self.source = f"tile.kernel @generated({parameters}) {clauses} {{\n{body}\n}}\n"
        self.source += "".join(self.functions)

    def plan(self):
        """Picks the extents, and gives the kernel's clauses."""
        # One program over whole tensors, or several over blocks.
        self.is_whole = self.chance(0.25)
        self.extents = self.make_extents()
        self.grid = 1 if self.is_whole else self.random.randint(1, 4)
        return f"grid [{self.grid}]"

    # Text

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def say(self, text):
        self.lines.append("  " * self.depth + text)

    def op(self, text):
        name = self.fresh("%t")
        self.say(f"{name} = tile.{text}")
        return name

    def define(self, text, dtype, shape=()):
        self.values.append(Value(self.op(text), dtype, shape))
        return self.values[-1]

    @contextlib.contextmanager
    def region(self, opening, *arguments):
        saved = self.values[:], self.blocks[:], self.variables[:]
        self.say(opening + " {")
        self.depth += 1
        self.values += arguments
        yield
        self.depth -= 1
        self.say("}")
        self.values, self.blocks, self.variables = saved

    # Shapes and arguments

    def make_extents(self):
        extents = []
        for position in range(3):
            sizes = [1, 2, 3, 4, 7, 8, 12, 16, 17, 24, 32, 40, 64]
            if position == 0:
                sizes += [0, 100, 128, 176, 300, 576, 1024] + [4100, 16500] * self.is_whole
            size = self.random.choice(sizes)
            if size and self.chance(0.6):
                extents.append(Extent(str(size), size))
            else:
                name = "ABC"[position]
                self.add_array("i8", [Extent(name, size)])
                extents.append(Extent(name, size))
                if self.chance(0.9):
                    self.facts.append(f"{name} <= {size + self.random.choice([0, 1, 5])}")
        return extents

    def pick_shape(self):
        shape = tuple(self.random.sample(self.extents, self.random.choice([0, 1, 1, 2, 2, 2, 3])))
        return shape if self.fits(shape) else shape[:1]

    def fits(self, shape):
        return lanes(shape) <= (40000 if self.is_whole else 6000)

    def draw(self, dtype, sizes):
        if dtype == "i1":
            return self.numbers.integers(0, 2, sizes).astype(bool)
        values = self.numbers.integers(-20, 20, sizes)
        if dtype in FLOATS:
            return np.asarray(values * self.numbers.random(sizes)).astype(numpy_dtype(dtype))
        wide = self.numbers.integers(-(2**63), 2**63 - 1, sizes)
        use_wide = self.numbers.random(sizes) < (0 if dtype == "index" else 0.1)
        return np.where(use_wide, wide, values).astype(numpy_dtype(dtype))

    def add_array(self, dtype, shape):
        name = self.fresh("%x")
        self.parameters.append(f"{name}: view<{typed(dtype, shape)}>")
        values = np.asarray(self.draw(dtype, [extent.size for extent in shape]))
        self.arguments.append(Array(values, self.random.choice(LAYOUTS)))
        return name

    def dimension(self, size):
        size = max(size, 0)
        return Extent(self.fresh("N") if self.chance(0.7) else str(size), size)

    def stored_type(self):
        return self.random.choice([dtype for dtype in TYPES if dtype not in self.stored_as])

    # Views

    def rearrange(self, view, rank):
        """A meta-operation, or a few, after which the rank is the same."""
        axis, pick = self.random.randrange(rank), self.random.randint

        def each(low, high):
            return listed(pick(low, high) for _ in range(rank))

        match self.random.randrange(8):
            case 0:
                return self.op(f"permute {view} {listed(self.random.sample(range(rank), rank))}")
            case 1:
                return self.op(f"pad {view} low {each(0, 4)} high {each(-2, 4)}")
            case 2:
                bounds = "".join(
                    f" {word} {pick(-9, 9)}" for word in ("from", "to") if self.chance(0.3)
                )
                step = self.random.choice([1, 2, 3, -1, -2])
                return self.op(f"slice {view} axis {axis}{bounds} step {step}")
            case 3:
                rest = self.op(f"take {view} axis {axis} at {pick(-2, 2)}")
                one = self.op(f"unsqueeze {rest} {axis}")
                sizes = listed(pick(1, 50) if other == axis else -1 for other in range(rank))
                return self.op(f"expand {one} {sizes}")
            case 4 if rank > 1:
                start = self.random.randrange(rank - 1)
                flat = self.op(f"flatten {view} from {start} to {start + 2}")
                return self.op(f"unsqueeze {flat} {axis}")
            case 5 if rank == 1:
                floor = " floor" * self.chance(0.5)
                windows = self.op(
                    f"tile {view} {each(1, 5)} strides {each(1, 4)} dilation {each(1, 3)}{floor}"
                )
                return self.op(f"flatten {self.op(f'ravel {windows}')}")
            case 6:
                return self.op(f"fill {view} with {self.op(f'constant {pick(0, 1)}')}")
        return view

    def block(self, dtype, shape, is_written):
        """This program's part of a new argument. Programs write no element twice."""
        if not shape:
            return self.op(f"program {self.add_array(dtype, [self.dimension(self.grid)])}")
        if self.is_whole and self.chance(0.7):
            return self.add_array(dtype, shape)
        sizes = [extent.size for extent in shape]
        sizes[self.random.randrange(len(sizes))] *= self.grid
        sizes = [size - self.random.choice([0, 0, 0, 1, 4, -3]) for size in sizes]
        view = self.add_array(dtype, [self.dimension(size) for size in sizes])
        if not is_written:
            for _ in range(self.random.choice([0, 0, 1, 2, 3])):
                view = self.rearrange(view, len(shape))
        elif self.chance(0.2):
            view = self.op(f"slice {view} axis 0 step -1")
        return self.op(f"program {self.op(f'tile {view} {listed(shape)}')}")

    # Values

    def cast(self, value, dtype):
        if value.dtype == dtype:
            return value
        return Value(self.op(f"cast {value.name} : {dtype}"), dtype, value.shape)

    def recent(self, condition=lambda value: True):
        found = [value for value in self.values if condition(value)]
        return self.random.choice(found[-4:] if self.chance(0.7) else found) if found else None

    def like(self, shape, dtype=None, tile_only=False):
        """A value that can meet the lanes of `shape`."""
        value = self.recent(lambda v: v.shape == shape or not (v.shape or tile_only))
        if value is None or self.chance(0.15):
            value = self.load(shape)
        return self.cast(value, dtype or value.dtype)

    def mask(self, shape):
        if self.chance(0.5):
            return self.like(shape, "i1")
        conditions = [f"{self.index(shape)} < {self.random.randint(0, 40)}"]
        return Value(self.op(f"test {listed(conditions)} : {typed('i1', shape)}"), "i1", shape)

    def index(self, shape):
        leaves = [f"d{axis}" for axis in range(len(shape))] * 2 + [self.PROGRAM]
        leaves += [extent.text for extent in self.extents]
        leaves += [loop.name for loop in self.loops if loop]
        pick = self.random.choice
        text = f"{pick(leaves)} * {self.random.randint(-2, 4)} + {pick(leaves)}"
        if self.chance(0.4):
            text = f"({text}) {pick(['floordiv', 'mod'])} {pick([*leaves[-3:], '4', '3'])}"
        return text

    def exact(self, value):
        """The same type, holding only whole numbers whose sums are exact."""
        if value.dtype not in FLOATS:
            return value
        small = self.op(f"rem {self.cast(value, 'i8').name}, {self.op('constant 8')}")
        return self.cast(Value(small, "i8", value.shape), value.dtype)

    def load(self, shape=None):
        if shape is None and self.blocks and self.chance(0.5):
            block = self.random.choice(self.blocks)
            view, dtype, shape = block.name, block.dtype, block.shape
            if shape and self.chance(0.5):
                view = self.op(f"slice {view} axis {len(shape) - 1} step -1")
        else:
            shape = self.pick_shape() if shape is None else shape
            dtype = self.stored_type()
            view = self.block(dtype, shape, is_written=False)
        extra = ""
        if self.values and self.chance(0.15):
            extra = f" mask {self.mask(shape).name} other {self.op('constant 1')}"
        return self.define(f"load {view}{extra}", dtype, shape)

    def store(self, value=None):
        value = value or self.recent()
        old = [block for block in self.blocks if block.shape == value.shape]
        if old and self.chance(0.3):
            block = self.random.choice(old)
        else:
            dtype = self.stored_as.get(value.dtype, value.dtype)
            block = Value(self.block(dtype, value.shape, is_written=True), dtype, value.shape)
            self.blocks.append(block)
        mask = f" mask {self.mask(value.shape).name}" if self.chance(0.1) else ""
        self.say(f"tile.store {value.name}, {block.name}{mask}{self.split(value.shape)}")

    def split(self, shape):
        return ""

    def scalar(self):
        dtype, name = "index" if self.chance(0.1) else self.stored_type(), self.fresh("%s")
        self.parameters.append(f"{name}: {dtype}")
        self.arguments.append(Scalar(np.asarray(self.draw(dtype, ())).item(), dtype))
        self.values.append(Value(name, dtype))

    def elementwise(self):
        a = self.recent()
        b = self.like(a.shape, self.random.choice([a.dtype, None]))
        # These may have no common type.
        if {a.dtype, b.dtype} <= {*NARROW, "i8", "ui8"} or "128" in a.dtype + b.dtype:
            b = self.cast(b, a.dtype)
        names = ON_NUMBERS.split()
        if a.dtype in FLOATS:
            names += ON_FLOATS.split()
        elif b.dtype not in FLOATS:
            names += ON_INTEGERS.split()
        name = self.random.choice(names)
        # The algebra takes indices not to overflow.
        if name in ("shl", "mul", "fma") or "64" in b.dtype:
            a = self.cast(a, "i64") if a.dtype == "index" else a
        operands = [a.name, b.name]
        if name in ("neg", "abs", "not", "floor", "ceil", "trunc", "round", "sqrt"):
            operands.pop()
        elif name == "select":
            operands.insert(0, self.mask(a.shape).name)
        elif name == "fma":
            operands.append(a.name)
        elif self.chance(0.2):
            operands[1] = self.op(f"constant {self.random.randint(0, 9)}")
        # The generator does not know the promoted type, so it names a type.
        dtype = self.random.choice([a.dtype, b.dtype, self.random.choice(TYPES)])
        dtype = "i32" if dtype == "index" else dtype
        result = self.op(f"{name} {', '.join(operands)}")
        self.define(f"cast {result} : {dtype}", dtype, a.shape)

    def iota(self):
        shape = self.pick_shape()
        self.define(f"index {self.index(shape)} : {typed('index', shape)}", "index", shape)

    def gather(self):
        shape, dtype = self.pick_shape(), self.stored_type()
        table = self.add_array(dtype, [self.dimension(9), self.dimension(24)])
        row = self.like(shape, self.random.choice(["i8", "i32"]))
        at = listed([f"{row.name} mod 11", self.index(shape)])
        self.define(f"buffer_load {table}{at} protected : {typed(dtype, shape)}", dtype, shape)

    def index_select(self):
        shape, dtype = self.pick_shape(), self.stored_type()
        table = self.add_array(dtype, [self.dimension(9)])
        at = self.like(shape, "i8", tile_only=True)
        self.define(f"index_select {table} axis 0 at {at.name} unchecked", dtype, shape)

    def atomic(self):
        """Integer atomics of one kind on a table of their own, so their order cannot show."""
        value, dtype = self.recent(), self.random.choice(["i8", "ui16", "i32", "ui32", "i64"])
        table = self.add_array(dtype, [self.dimension(9)])
        at = f"{self.like(value.shape, 'i8').name} + {self.index(value.shape)}"
        kind = self.random.choice(["add", "max", "min", "and", "or", "xor"])
        extra = f" mask {self.mask(value.shape).name}" if self.chance(0.3) else ""
        extra += " order relaxed" * self.chance(0.7)
        self.op(f"buffer_atomic {kind} {value.name}, {table}[({at}) mod 11]{extra} protected")

    def check(self):
        """An assert that holds in every real lane, and in no lane of padding."""
        shape = self.pick_shape()
        table = self.add_array("i1", shape)
        self.arguments[-1].values[...] = True
        self.say(f'tile.assert {self.op(f"load {table}")}, "generated"')

    def broadcast(self):
        value = self.recent()
        shape = [extent for extent in value.shape if extent is not ONE or self.chance(0.3)]
        shape = shape if len(shape) == len(value.shape) else list(value.shape)
        shape = [self.random.choice(self.extents) if e is ONE else e for e in shape]
        shape += self.random.sample(self.extents, min(self.random.randint(0, 2), 3 - len(shape)))
        order = self.random.sample(range(len(shape)), len(shape))
        result = tuple(shape[axis] for axis in order)
        if result and self.fits(result):
            along = listed(order.index(axis) for axis in range(len(value.shape)))
            text = f"broadcast {value.name} along {along} : {typed(value.dtype, result)}"
            self.define(text, value.dtype, result)

    def schedule(self):
        return ""

    def reduce(self):
        value = self.recent(lambda v: v.shape)
        if not value:
            return
        kinds = ["sum", "sum", "max", "min", "maxnum", "minnum", "any", "all", "argmax", "argmin"]
        kind = self.random.choice(kinds + ["xor", "product"] * (value.dtype in INTEGERS[:-1]))
        value = self.exact(value) if kind == "sum" else value
        rank = len(value.shape)
        axes, keep = self.random.sample(range(rank), self.random.randint(1, rank)), self.chance(0.4)
        shape = tuple(
            ONE if axis in axes else extent
            for axis, extent in enumerate(value.shape)
            if keep or axis not in axes
        )
        mask = f" mask {self.mask(value.shape).name}" if self.chance(0.2) else ""
        extra = f"{' keep' * keep}{mask}{self.schedule()}"
        result = self.op(f"reduce {kind} {value.name} over {listed(axes)}{extra}")
        dtype = "i32" if value.dtype in ("i1", "index") else value.dtype
        self.define(f"cast {result} : {dtype}", dtype, shape)

    def dot(self):
        m, k, n = (self.random.choice(self.extents) for _ in range(3))
        if lanes((m, k, n)) > 200_000 or not all(map(self.fits, [(m, k), (k, n), (m, n)])):
            return
        dtype = self.random.choice(["i8", "i32", *FLOATS])
        a, b = (self.exact(self.like(s, dtype, tile_only=True)) for s in ((m, k), (k, n)))
        result = "i32" if dtype in INTEGERS else "f64" if dtype == "f64" else "f32"
        self.define(f"dot {a.name}, {b.name}", result, (m, n))

    def collective(self):
        value = self.recent(lambda v: v.shape and lanes(v.shape) <= self.LARGEST_COLLECTIVE)
        if not value:
            return
        name, dtype, shape = value.name, value.dtype, value.shape
        axis, flag = self.random.randrange(len(shape)), self.chance(0.5)
        at = listed(self.index(()) for _ in shape)
        match self.random.randrange(8):
            case 0:
                self.define(f"flip {name} [{axis}]", dtype, shape)
            case 1:
                self.define(f"reshape {name} : {typed(dtype, shape[::-1])}", dtype, shape[::-1])
            case 2:
                twice = self.op(f"cat {name}, {self.like(shape, dtype, True).name} axis {axis}")
                self.define(f"extract_slice {twice} at {at} : {typed(dtype, shape)}", dtype, shape)
            case 3:
                steps = listed(self.random.randint(1, 3) for _ in shape)
                whole = self.like(shape, dtype, True).name
                self.define(f"insert_slice {name}, {whole} at {at} step {steps}", dtype, shape)
            case 4:
                kind = self.random.choice(["sum", "max", "minnum"])
                name = self.exact(value).name if kind == "sum" else name
                scanned = self.op(f"scan {kind} {name} axis {axis}{' reverse' * flag}")
                self.define(f"cast {scanned} : f32", "f32", shape)
            case 5:
                values, positions = self.fresh("%t"), self.fresh("%t")
                self.say(
                    f"{values}, {positions} = tile.sort {name} axis {axis}{' descending' * flag}"
                )
                self.values += [Value(values, dtype, shape), Value(positions, "index", shape)]
            case 6:
                offsets, seed = self.cast(value, "i32").name, self.like((), "i64").name
                self.define(f"random uniform {seed}, {offsets}", "f32", shape)
            case 7:
                result = self.pick_shape()
                at = listed(self.index(result) for _ in shape)
                self.define(f"gather {name}{at} : {typed(dtype, result)}", dtype, result)

    # Statements

    def carriable(self):
        """What a statement can give: a tile that is sure to fit on chip."""
        return self.recent(lambda v: v.dtype != "index" and lanes(v.shape) <= 2048)

    def branch(self):
        old, condition, name = self.carriable(), self.mask(()), self.fresh("%t")
        if not old:
            return
        for opening in (f"{name} = tile.if {condition.name}", "else"):
            with self.region(opening):
                self.statements(self.random.randint(0, 3))
                self.say(f"tile.yield {self.like(old.shape, old.dtype, tile_only=True).name}")
        self.values.append(Value(name, old.dtype, old.shape))

    def loop(self):
        init = self.carriable()
        if not init:
            return
        name, counter = self.fresh("%t"), Value(self.fresh("%i"), "index")
        carried = Value(self.fresh("%c"), init.dtype, init.shape)
        bounds = self.random.choice(
            ["0 to 3", "0 to 0", "5 to 0 step -2", f"1 to {self.PROGRAM} + 2", "0 to 200 step 78"]
        )
        hint = self.random.choice(["", "", "unroll", "unroll by 1", "unroll by 2", 'hint "u3"'])
        opening = f"{name} = tile.for {counter.name} = {bounds} {hint}"
        if self.chance(0.15):
            mapping = f"repeat(2) * spatial(3) * repeat(2) worker {self.PROGRAM}"
            opening = f"{name} = tile.for_tasks ({counter.name}) in {mapping} {hint}"
        self.loops.append(counter)
        with self.region(f"{opening} carry({carried.name} = {init.name})", counter, carried):
            self.statements(self.random.randint(1, 3))
            if self.chance(0.3):
                with self.region(f"tile.if {self.mask(()).name}"):
                    given = self.like(init.shape, init.dtype, tile_only=True).name
                    exits = [f"break {given}", f"continue {given}", "return"]
                    self.say(f"tile.{self.random.choice(exits)}")
                self.statements(1)
            step = self.like(init.shape, init.dtype).name
            self.say(f"tile.yield {self.op(f'max {carried.name}, {step}')}")
        self.loops.pop()
        self.values.append(Value(name, init.dtype, init.shape))

    def while_loop(self):
        init = self.carriable()
        if not init:
            return
        name, left = self.fresh("%t"), Value(self.fresh("%n"), "index")
        carried = Value(self.fresh("%c"), init.dtype, init.shape)
        go, count = self.mask(()).name, self.op(f"index {self.PROGRAM} + 1")
        bindings = (
            f"{self.fresh('%go')} = {go}, {left.name} = {count}, {carried.name} = {init.name}"
        )
        with self.region(f"{name}:3 = tile.while ({bindings})", left, carried):
            self.statements(self.random.randint(1, 3))
            step = self.like(init.shape, init.dtype).name
            again, rest = self.op(f"test [{left.name} > 1]"), self.op(f"index {left.name} - 1")
            self.say(f"tile.yield {again}, {rest}, {self.op(f'min {carried.name}, {step}')}")
        self.values.append(Value(f"{name}#2", init.dtype, init.shape))

    def let(self):
        old, name = self.carriable(), self.fresh("%t")
        if not old:
            return
        bound = Value(self.fresh("%b"), old.dtype, old.shape)
        with self.region(f"{name} = tile.let ({bound.name} = {old.name})", bound):
            self.statements(self.random.randint(0, 2))
            self.say(f"tile.yield {self.like(old.shape, old.dtype, tile_only=True).name}")
        self.values.append(Value(name, old.dtype, old.shape))

    def call(self):
        """A function of any sizes, with an early return."""
        a, name = self.carriable(), self.fresh("@f")
        if not a:
            return
        b, early = self.like(a.shape, a.dtype, tile_only=True), self.mask(())
        formal = typed(a.dtype, [f"S{axis}" for axis in range(len(a.shape))])
        self.functions.append(
            f"tile.func {name}(%a: {formal}, %b: {formal}, %early: i1) -> {formal} {{\n"
            "  tile.if %early {\n    tile.return %b\n  }\n"
            "  %most = tile.max %a, %b\n  tile.return %most\n}\n"
        )
        text = f"call {name}({a.name}, {b.name}, {early.name}) : {typed(a.dtype, a.shape)}"
        self.define(text, a.dtype, a.shape)

    def variable(self):
        if not self.variables or self.chance(0.2):
            if init := self.carriable():
                name = self.op(f"variable {init.name}")
                self.variables.append(Value(name, init.dtype, init.shape))
            return
        variable = self.random.choice(self.variables)
        if self.chance(0.6):
            value = self.like(variable.shape, variable.dtype, tile_only=True)
            self.say(f"tile.assign {variable.name} = {value.name}")
        self.define(f"get {variable.name}", variable.dtype, variable.shape)

    def weigh_statements(self):
        return {
            self.elementwise: 6,
            self.reduce: 3,
            self.broadcast: 3,
            self.load: 2,
            self.store: 2,
            self.dot: 1,
            self.collective: 2,
            self.iota: 1,
            self.gather: 1,
            self.index_select: 0.5,
            self.atomic: 1,
            self.check: 0.5,
            self.scalar: 1,
            self.variable: 1,
            self.branch: 1 if self.depth < 3 else 0,
            self.loop: 1 if self.depth < 3 else 0,
            self.while_loop: 0.4 if self.depth < 3 else 0,
            self.let: 0.3 if self.depth < 3 else 0,
            self.call: 0.4,
        }

    def statements(self, count):
        weights = self.weigh_statements()
        for statement in self.random.choices(list(weights), list(weights.values()), k=count):
            statement()
