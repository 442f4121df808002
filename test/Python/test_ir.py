"""tilec.ir."""

import pathlib

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tilec
from tilec import ir

EXAMPLES = pathlib.Path(__file__).parents[2] / "examples"
SCALE = """
tile.kernel @scale(%x: view<f32[N]>, %factor: f16, %shift: i8) {
  %v = tile.load %x
  %scaled = tile.mul %v, %factor
  %shifted = tile.add %scaled, %shift
  tile.store %shifted, %x
}
"""


def test_text_runs_before_and_after_passes(rng):
    module = ir.parse((EXAMPLES / "softmax.mlir").read_text())
    x = rng.random((3, 7), "f")
    for stage in module, module.run("tile-masking"), str(module):
        y = np.zeros_like(x)
        ir.Program(stage, interpret=True)(x, y)
        assert_allclose(y, np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5)


def test_numbers_take_their_parameters_types():
    x, scale = np.ones(2, "f"), ir.Program(SCALE)
    scale(x, 42.0, shift=np.int64(-2))
    assert x.tolist() == [40, 40]
    for shift in 128, 0.5:
        with pytest.raises(tilec.Error, match=r"argument 'shift': .* type i8"):
            scale(x, 1, shift)
    with pytest.raises(tilec.Error, match="argument 'x': expected type f32, found f64"):
        scale(np.ones(2), 1, 1)


def test_rewriting():
    module = ir.parse(SCALE, "scale.mlir")
    builder, (op,) = ir.Builder(module), module.walk("tile.mul")
    assert (op.location, op.result.type) == (("scale.mlir", 4, 13), ir.Type("f32[N]"))
    builder.insert_before(op)
    with pytest.raises(tilec.Error, match="still used"):
        op.erase()
    op.result.replace_all_uses_with(builder.create("tile.sub {}", op.operands).result)
    op.erase()
    with pytest.raises(tilec.Error, match="was erased"):
        _ = op.operands
    x = np.ones(1, "f")
    ir.Program(module)(x, 3, 0)
    assert x[0] == -2


def test_building():
    module = ir.Module()
    builder = ir.Builder(module)
    kernel = builder.create("tile.kernel @{}(%x: {}) { }", "a name", ir.Type("view<i32[N]>"))
    (body,) = kernel.blocks
    builder.insert_before(body.operations[-1])
    odd = ir.Expr.axis(0) * ir.Expr(2) + ir.Expr(1)
    value = builder.create("tile.index {} : index[N]", odd).result
    with pytest.raises(tilec.Error, match="expected integers"):
        builder.create("tile.and {}, {}", value, builder.create("tile.constant {}", 1e-5).result)
    with pytest.raises(tilec.Error, match="another module"):
        ir.Builder(ir.Module()).create("tile.neg {}", value)
    builder.create("tile.store {}, {}", value, *body.arguments)
    x = np.zeros(3, "i")
    ir.Program(module)(x)
    assert x.tolist() == [1, 3, 5]


def test_translation_needs_no_device():
    assert ".target sm_80" in ir.translate(SCALE, arch="sm_80", sizes={"N": 64})
    assert ir.translate(SCALE, "cubin").startswith(b"\x7fELF")


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: ir.parse("tile.kernel @f() { tile.nothing }", "f.mlir"), "f.mlir:1:20"),
        (lambda: ir.parse("[" * 10000), "limit"),
        (lambda: ir.Builder(ir.Module()).create("module {" * 10000), "limit"),
        (lambda: ir.Builder(ir.Module()).create("tile.neg {}"), "expected 1 objects"),
        (lambda: ir.parse(SCALE).run("no-such-pass"), "bad pipeline"),
        (lambda: ir.Program(SCALE, "other"), "no entry 'other'"),
    ],
)
def test_refusals(action, message):
    with pytest.raises(tilec.Error, match=message):
        action()
