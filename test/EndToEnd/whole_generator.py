"""Random kernels over whole tensors, at sizes and with hints that lead to every schedule."""

import arrays
from generator import ONE, Array, Extent, Generator, Value, lanes, listed, typed
from storage import INTEGERS

SIZES = (
    [0, 1100, 2048, 4100, 8192, 16500, 20000, 33000],
    [12, 33, 64, 100, 130, 300],
    [1, 2, 2, 3, 4, 8, 17],
)
HINTS = ["", "", "", "elements 64", "elements 128", "elements 2048", "cluster 2", "cluster 4"]


class WholeGenerator(Generator):
    PROGRAM = "1"
    LARGEST_COLLECTIVE = 70000

    def plan(self):
        self.is_whole, self.extents = True, []
        self.is_dense = self.chance(0.6)
        for name, sizes in zip("ABC", self.random.choice([SIZES, SIZES[1:] * 2]), strict=False):
            size = self.random.choice(sizes)
            self.extents.append(Extent(str(size) if size and self.chance(0.3) else name, size))
            self.add_array("i8", self.extents[-1:])
        # Only a kernel of one step can have a cluster.
        self.only_shape = None
        if self.chance(0.2):
            self.only_shape = self.pick_shape()
        self.hint = self.random.choice(HINTS)
        return self.hint

    def fits(self, shape):
        return lanes(shape) <= self.LARGEST_COLLECTIVE

    def pick_shape(self):
        if self.only_shape:
            return self.only_shape
        shape = tuple(self.random.sample(self.extents, self.random.choice([1, 2, 2, 2, 3, 3])))
        return shape if self.fits(shape) else self.pick_shape()

    def add_array(self, dtype, shape):
        name = super().add_array(dtype, shape)
        if self.is_dense:
            self.arguments[-1] = Array(self.arguments[-1].values, arrays.CONTIGUOUS)
        return name

    def block(self, dtype, shape, is_written):
        view = self.add_array(dtype, shape)
        if is_written or not shape or self.chance(0.8):
            return view
        view = self.rearrange(view, len(shape))
        return self.op(
            f"view {view} {listed(shape)} at {listed(f'd{a}' for a in range(len(shape)))}"
        )

    def schedule(self):
        return self.random.choice([""] * 6 + [" schedule split"] * 2 + [" schedule looped"])

    def split(self, shape):
        if not shape or self.chance(0.9):
            return ""
        return f" split {listed(self.random.choice([4, 8, 16]) for _ in shape)}"

    def normalize(self):
        """A reduction that is repeated over its input again."""
        value = self.recent(lambda v: v.shape)
        if not value:
            return
        rank = len(value.shape)
        axes = self.random.sample(range(rank), self.random.randint(1, rank))
        kind = self.random.choice(["max", "min", "sum"])
        value = self.cast(value, "i32")
        total = self.op(f"reduce {kind} {value.name} over {listed(axes)} keep{self.schedule()}")
        spread = self.op(f"broadcast {total} : {typed('i32', value.shape)}")
        self.define(f"sub {value.name}, {spread}", "i32", value.shape)

    def scan(self):
        value = self.recent(lambda v: v.shape)
        if not value:
            return
        name = self.cast(value, "i32").name
        where = f"axis {self.random.randrange(len(value.shape))}{' reverse' * self.chance(0.3)}"
        if self.chance(0.7):
            kind = self.random.choice(["sum", "max", "xor"])
            self.define(f"scan {kind} {name} {where}", "i32", value.shape)
            return
        # The last lane that is not zero, which is associative but does not commute.
        result, earlier, later = self.fresh("%t"), self.fresh("%a"), self.fresh("%a")
        with self.region(f"{result} = tile.scan {name} {where} with ({earlier}, {later})"):
            is_set = self.op(f"cast {later} : i1")
            self.say(f"tile.yield {self.op(f'select {is_set}, {later}, {earlier}')}")
        self.values.append(Value(result, "i32", value.shape))

    def long_scan(self):
        """A scan of a line or a few columns, long enough for programs to look back."""
        size, *columns = self.random.choice([[17000], [20011], [1100, 24], [601, 37]])
        dtype = self.random.choice(["i32", "i32", "i64"])
        shape = tuple(Extent(self.fresh("L"), extent) for extent in (size, *columns))
        name = self.op(f"load {self.add_array(dtype, shape)}")
        kind = self.random.choice(["sum", "max", "xor"])
        scanned = self.op(f"scan {kind} {name} axis 0{' reverse' * self.chance(0.3)}")
        self.say(f"tile.store {scanned}, {self.add_array(dtype, shape)}")

    def long_position(self):
        """The place of the extreme of a line that no thread block holds."""
        dtype = self.random.choice(["i32", "f32"])
        name = self.op(f"load {self.add_array(dtype, (Extent(self.fresh('L'), 33000),))}")
        kind = self.random.choice(["argmax", "argmin"])
        self.store(self.define(f"reduce {kind} {name} over [0]", "index"))

    def tall_reduction(self):
        """Columns with so many small parts that their totals are split too."""
        shape = (Extent(self.fresh("L"), 2100), Extent(self.fresh("L"), 17))
        name = self.op(f"load {self.add_array('i32', shape)}")
        kind = self.random.choice(["sum", "max", "argmax"])
        dtype = "index" if kind == "argmax" else "i32"
        self.store(self.define(f"reduce {kind} {name} over [0] schedule split", dtype, shape[1:]))

    def pool(self):
        """Windows of 3 by 3, at a stride of 2, over images with a border."""
        sizes = self.random.choice([(5, 14, 18), (3, 23, 21)])
        shape = tuple(Extent(self.fresh("L"), size) for size in sizes)
        halves = (Extent(f"({e.text} + 1) floordiv 2", (e.size + 1) // 2) for e in shape[1:])
        pooled = (shape[0], *halves)
        images = self.op(f"load {self.add_array('i32', shape)}")
        lanes_of_windows = typed("i32", (*pooled, Extent("3", 3), Extent("3", 3)))
        at = "[d0, d1 * 2 + d3 - 1, d2 * 2 + d4 - 1]"
        windows = self.op(f"gather {images}{at} : {lanes_of_windows}")
        result = self.op(f"reduce {self.random.choice(['sum', 'max'])} {windows} over [3, 4]")
        self.say(f"tile.store {result}, {self.add_array('i32', pooled)}")

    def regroup(self):
        """A reduction over a finer split of the first two axes."""
        value = self.recent(lambda v: len(v.shape) > 1 and ONE not in v.shape)
        if not value:
            return
        first, second, *rest = value.shape
        merged = (Extent(f"{first.text} * {second.text}", first.size * second.size), *rest)
        self.define(f"reshape {value.name} : {typed(value.dtype, merged)}", value.dtype, merged)
        saved, self.values = self.values, self.values[-1:]
        self.normalize()
        result, self.values = self.values[-1], saved[:-1]
        self.define(f"reshape {result.name} : {typed('i32', value.shape)}", "i32", value.shape)

    def iterate(self):
        """A loop that carries a whole tensor."""
        init = self.recent(lambda v: v.dtype in INTEGERS[:4])
        if not init:
            return
        name, carried = self.fresh("%t"), Value(self.fresh("%c"), init.dtype, init.shape)
        opening = f"{name} = tile.for {self.fresh('%i')} = 0 to 3 unroll by 1"
        with self.region(f"{opening} carry({carried.name} = {init.name})"):
            step = self.like(init.shape, init.dtype).name
            self.say(f"tile.yield {self.op(f'add {carried.name}, {step}')}")
        self.values.append(Value(name, init.dtype, init.shape))

    def collective(self):
        # A sort needs its axis on chip.
        value = self.recent(lambda v: v.shape)
        if value and max(extent.size for extent in value.shape) <= 2048:
            saved, self.values = self.values, [value]
            super().collective()
            self.values = saved + self.values[1:]

    def weigh_statements(self):
        if self.only_shape:
            return {self.normalize: 2, self.scan: 1}
        weights = super().weigh_statements()
        weights |= dict.fromkeys([self.branch, self.loop, self.while_loop, self.let, self.call], 0)
        weights |= {self.long_scan: 1, self.long_position: 0.4, self.pool: 0.4}
        weights[self.tall_reduction] = 2 * (self.hint == "elements 64")
        return weights | {self.normalize: 3, self.scan: 2, self.regroup: 1, self.iterate: 0.7}
