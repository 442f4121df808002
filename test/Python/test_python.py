"""Python's statements and expressions mean in a kernel what they mean outside one."""

import dataclasses
import functools
import itertools
import math
import random
from typing import NamedTuple

import numpy as np
import pytest

import tilec
import tilec.language as tl


@tilec.kernel
def apply(function, inputs, outputs):
    for i in range(inputs.shape[0]):
        outputs[i] = function(inputs[i, 0], inputs[i, 1])


def check(run, function):
    pairs = list(itertools.product([-3, 0, 1, 4, 9], repeat=2))
    outputs = np.zeros(len(pairs))
    run(apply, function, np.array(pairs, "i"), outputs)
    assert outputs.tolist() == [function(*pair) for pair in pairs]


@dataclasses.dataclass
class Tally:
    count: int
    total: int

    def add(self, x):
        self.count += 1
        self.total += x


class Span(NamedTuple):
    low: int
    high: int


class Scaled:
    def __init__(self, value, factor):
        self.value, self.factor = value, factor

    def __tile_flatten__(self):
        return [self.value], self.factor

    @classmethod
    def __tile_unflatten__(cls, values, factor):
        return cls(*values, factor)


def early_returns(a, b):
    if a < 0:
        return -1
    for i in range(a):
        for j in range(b):
            if i * j == 6:
                return 100 * i + j
    return a // 2 if b else a % 4


def breaks(a, b):
    total = 0
    for i in range(a, -2, -1):
        if i == b:
            break
        if i % 2:
            continue
        total += i
    else:
        total += 0.5
    return total


def whiles(a, b):
    steps = 0
    while a > 1 and steps != b:
        a = a // 2 if a % 2 == 0 else 3 * a + 1
        steps += 1
    while True:
        steps *= 2
        if steps > 20 or not steps:
            return steps


def static_loops(a, b):
    found = [0, 0, 0]
    for k in range(3):
        found[k] = a * k
    for weight in 2, 3, 5:
        if weight > b:
            break
        found[0] += weight
    power = 1
    while power < 5:
        power *= 2
    return sum(x * (1, 2, 3)[i] for i, x in enumerate(found)) + len([0] * power)


def records(a, b):
    tally = alias = Tally(0, 0)
    span, scaled = Span(0, 0), Scaled(1, 2)
    for i in range(b):
        if i != a:
            tally.add(i)
        span = Span(min(span.low, a - i), max(span.high, i))
        scaled = Scaled(scaled.value * scaled.factor, scaled.factor)
    return alias.count * 1000 + alias.total + span.high - span.low + scaled.value


def logic(a, b):
    first, *rest = a or b, a and b, not a, 0 <= a < abs(b), a in (1, 9)
    return (
        functools.reduce(lambda x, y: 2 * x + y, rest, first)
        + (n := int(a / 2) + math.floor(a / 2)) * n
    )


def nested(a, b):
    def twice(function, x=b, *, by=1):
        return function(function(x)) * by

    return twice(lambda x: x + a, by=3) + twice(functools.partial(early_returns, 4))


def loop_variable(a, b):
    total = 0
    for i in range(0, 512, 78):
        total = total * 3 + (lambda x: x % 128)(i)
    return total


@pytest.mark.parametrize(
    "function", [early_returns, breaks, whiles, static_loops, records, logic, nested, loop_variable]
)
def test_as_in_python(run, function):
    check(run, function)


def _random_block(rng, depth, in_loop):
    def term():
        return rng.choice(["a", "b", "c", str(rng.randint(-2, 5))])

    def test():
        return f"{term()} {rng.choice(['<', '==', '>='])} {term()}"

    lines = []
    for _ in range(rng.randint(1, 3)):
        kind = rng.choice("==ifswx" if depth else "==x")
        heads = {
            "i": [f"if {test()} {rng.choice(['and', 'or'])} {test()}:"],
            "f": [f"for i{depth} in range({term()} % 4):", f"    c += i{depth}"],
            "s": [f"for i{depth} in (1, 2):", f"    c -= i{depth}"],
            "w": [f"n{depth} = {term()} % 3", f"while n{depth} > 0:", f"    n{depth} -= 1"],
        }
        if kind == "=":
            lines.append(f"{rng.choice('abc')} = ({term()} {rng.choice('+-*')} {term()}) % 19")
        elif kind == "x":
            exits = [f"return {term()}"] + ["break", "continue"] * in_loop
            lines += [f"if {test()}:", f"    {rng.choice(exits)}"]
        else:
            lines += heads[kind]
            lines += [f"    {x}" for x in _random_block(rng, depth - 1, in_loop or kind != "i")]
            if rng.random() < 0.3:
                lines += ["else:", *(f"    {x}" for x in _random_block(rng, depth - 1, in_loop))]
    return lines


@pytest.mark.parametrize("seed", range(40))
def test_random_control_flow(seed):
    body = ["c = 1", *_random_block(random.Random(seed), 2, False), "return a + 20 * b + 400 * c"]
    function = tilec.from_source("def f(a, b):\n" + "".join(f"    {line}\n" for line in body))
    check(lambda kernel, *args: kernel.interpret(*args), function)


def test_names_are_resolved_by_what_they_denote(run):
    from tilec.language import maximum as tl_min

    max = tl.minimum

    @tilec.kernel
    def clip(x):
        x = max(tl_min(x, 1), 2)

    x = np.arange(4)
    run(clip, x)
    assert x.tolist() == [1, 1, 2, 2]


def test_a_variable_holds_what_was_read(run):
    @tilec.kernel
    def swap(x, y):
        x, y = y, x
        old = x
        x = 0
        y += old

    x, y = np.array([1, 2]), np.array([10, 20])
    run(swap, x, y)
    assert (x.tolist(), y.tolist()) == ([0, 0], [11, 22])


def test_a_helper_whose_result_is_used_leaves_its_arguments(run):
    def doubled(x):
        x = x * 2
        return x

    @tilec.kernel
    def kernel(x, y):
        y = doubled(x)

    x, y = np.array([3]), np.array([0])
    run(kernel, x, y)
    assert (x[0], y[0]) == (3, 6)


def test_a_branch_on_sizes_may_change_shapes(run):
    @tilec.kernel
    def kernel(x, y):
        if x.shape[0] > 2:
            part = x[:3]
        else:
            part = x[:2, None] * x[:2]
        y = part.sum()

    for size, expected in (4, 6), (2, 9), (5, 6):
        y = np.zeros(())
        run(kernel, np.arange(1.0, size + 1), y)
        assert y == expected


def test_a_changed_closure_is_seen():
    factor = 2

    @tilec.kernel
    def scale(x):
        x *= factor

    x = np.ones(1)
    scale(x)
    factor = 5
    scale(x)
    assert x[0] == 10


def test_an_error_shows_the_line_and_its_callers():
    def helper(x):
        return x + x.to(tl.float32) << 1

    @tilec.kernel
    def kernel(x):
        x = helper(x)

    with pytest.raises(tilec.Error) as raised:
        kernel(np.ones(2, "i"))
    line = helper.__code__.co_firstlineno + 1
    assert str(raised.value).splitlines()[:5] == [
        f"{__file__}:{line}:16: error: expected integers, found 'f32'",
        "        return x + x.to(tl.float32) << 1",
        "               ^",
        f"{__file__}:{line + 4}:13: note: called from here",
        "        x = helper(x)",
    ]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("x = missing", "'missing' is not defined"),
        ("if x[0]: y = 1\n x = y", "'y' differs between the paths"),
        ("for i in range(x[0]): y = i\n x = y", "only inside a loop"),
        ("items = []\n while x[0]: items.append(1)", "item 0 of a container"),
        ("if x: pass", "use `where`"),
        ("x = (1, 2)[x[0]]", "known only at run time"),
        ("x = tl.zeros([x[0]], tl.int32)", "a shape must follow"),
        ("x = x + tl.arange(0, 3)", r"2 \(x.shape\[0\]\) and 3 differ"),
        ("x = x + 2**40", "does not fit"),
        ("try: pass\n finally: pass", r"this kind of Python \(Try\)"),
        ("y = x\n y[0] = 1", "stores nothing"),
        ("return x", "returns nothing"),
        ("tl.static_assert(x.ndim == 2, 'a matrix')", "failed: a matrix"),
        ("while True: pass", "past the limit"),
        ("def f(): f()\n f()", "past the limit"),
        ("assert x[0] == 0, 'not \"zero\" %s'", 'not "zero" %s'),
    ],
)
def test_refusals_are_located(body, message):
    kernel = tilec.kernel(tilec.from_source(f"def f(x):\n {body}", {"tl": tl}))
    with pytest.raises(tilec.Error, match=rf"<source \w+>:\d+:\d+.*{message}"):
        kernel(np.ones(2, "i"))


def test_a_function_without_source_says_what_to_do():
    names = {}
    exec("def f(x): x = 1", names)
    with pytest.raises(tilec.Error, match=r"tilec\.from_source"):
        tilec.kernel(names["f"])
