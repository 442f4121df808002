"""tl.inline_asm_elementwise."""

import re

import numpy as np
import pytest

import tilec
import tilec.language as tl

# Four bytes in one register give four words in four.
WIDEN = """{
    .reg .b8 t<4>;
    mov.b32 {t0, t1, t2, t3}, $8;
    cvt.u32.u8 $0, t0; cvt.u32.u8 $1, t1; cvt.u32.u8 $2, t2; cvt.u32.u8 $3, t3;
    add.f32 $4, $9, $9; add.f32 $5, $10, $10; add.f32 $6, $11, $11; add.f32 $7, ${12}, $12;
}"""


def mix(x):
    small, half = x.to(tl.uint8), x.to(tl.float16)
    wide, twice = tl.inline_asm_elementwise(
        WIDEN,
        "=r," * 8 + "r,r,r,r,r",
        [small, half.to(tl.float32)],
        (tl.int32, tl.float32),
        True,
        4,
    )
    square = tl.inline_asm_elementwise("mul.f16x2 $0, $1, $1;", "=r,r", [half], tl.float16, True, 2)
    total = tl.inline_asm_elementwise(
        "mad.lo.s32 $0, $2, $3, $1;", "=r,0,r,n", [wide, wide, 100], tl.int32, False, 1
    )
    return total + twice + square


@tilec.kernel(threads=40)
def by_threads(x):
    x[tl.thread_id()] = mix(x[tl.thread_id()])


@tilec.jit
def by_tiles(x: tilec.Tensor(1).tile((512,))):
    x = mix(x) + 0 * tl.extra.cuda.smid()


KERNELS = [by_threads, by_tiles]


@pytest.mark.parametrize("kernel", KERNELS)
def test_it_reaches_the_ptx(kernel):
    ptx = kernel.ptx(np.zeros(40, "i"))
    assert re.search(r"mul.f16x2 %r\d+, (%r\d+), \1;", ptx)
    assert re.search(r"mov.b32 (%r\d+), %r\d+;\s+mad.lo.s32 \1, %r\d+, 100, \1;", ptx)


@pytest.mark.parametrize("kernel", KERNELS)
def test_it_runs(gpu, kernel):
    x = gpu.arange(40, dtype=gpu.int32, device="cuda")
    kernel(x)
    assert x.tolist() == [103 * k + k * k for k in range(40)]


@pytest.mark.parametrize("kernel", KERNELS)
def test_only_a_gpu_runs_it(kernel):
    for call in kernel, kernel.interpret:
        with pytest.raises(tilec.Error, match=r"test_assembly.py:\d+:\d+: error: .*cannot run"):
            call(np.zeros(40, "i"))


def test_special_registers_keep_their_percent_sign():
    @tilec.kernel(threads=1)
    def kernel(x):
        x[0] = tl.extra.cuda.globaltimer() + tl.extra.cuda.smid()

    assert re.findall("%globaltimer|%smid", kernel.ptx(np.zeros(1, int))) == [
        "%globaltimer",
        "%smid",
    ]


MISTAKES = {
    "'', '=r', [x[0]], 'i32', True, 1": "1 outputs and 1 inputs, found 1 and 0",
    "'', '=r,h', [x[0]], 'i32', True, 1": "'h' is no register that holds 1 of int32",
    "'', '=q', [], 'i32', True, 1": "'q' is no register",
    "'', '=r,1', [x[0]], 'i32', True, 1": "tied to an output, but there are only 1",
    "'$1', '=r', [], 'i32', True, 1": r"one of 1 operands, found '\$1'",
    "'', '=r', [], 'f16', True, 3": "do not fill whole registers",
    "'', '', [], (), True, 1": "at least one type",
}


@pytest.mark.parametrize("text", MISTAKES)
def test_mistakes(text):
    function = tilec.from_source(f"def f(x): tl.inline_asm_elementwise({text})", {"tl": tl})
    with pytest.raises(tilec.Error, match=rf":1:\d+: error: .*{MISTAKES[text]}"):
        tilec.kernel(threads=1)(function).ptx(np.zeros(1, "i"))
