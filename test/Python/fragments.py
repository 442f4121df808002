"""Puts a kernel around an example of the manual that is only a few ops.

Each value that the example uses and does not define is looked up by name: first under the example's
heading in BY_HEADING, then in BY_NAME. An entry is a type, or the op that defines the value.
"""

import re

SWIZZLED = "tile.declare shared {tile_gpu.swizzled} : view<f16[2, 1, 64, 64]>"
MBARRIERS = "tile_gpu.mbarriers arrivals 1 : view<i64[2]>"
SHARED_POINTER = "ptr<f16, shared>"
MATRIX = "view<f32[M, N]>"
BLOCKS = "tile.tile %vector [64]"
HALVES = "view<f16[M, K]>"


def _each(names, definition):
    return dict.fromkeys(names.split(), definition)


BY_NAME = {
    "tile": {
        **_each("x y v", "f32[M, N]"),
        **_each("a b", "f32[N, N]"),
        **_each("zero one five inf minus_inf lowest first", "f32"),
        **_each("i j k start offset seed", "index"),
        **_each("positive inside", "i1"),
        **_each("p row", "ptr<f32>"),
        **_each("table image embeddings c stage", MATRIX),
        **_each("vector block counts peaks values", "view<f32[N]>"),
        **_each("bias edges", "f32[N]"),
        **_each("rows columns bins tokens bin offsets", "i32[M, N]"),
        **_each("blocks windows", BLOCKS),
        "count": "tile.variable %zero",
    },
    "tile_gpu": {
        **_each("a c", HALVES),
        **_each("row column k stage round", "index"),
        **_each("full empty", MBARRIERS),
        **_each("ring results", SWIZZLED),
        "inside": "i1",
    },
    "tile_cpu": {"x": MATRIX, "offset": "index"},
    "tile_npu": {
        **_each("x y z sums tops blocks lanes pairs keys all", "<ub, 1024 x f32>"),
        **_each("offsets tags", "<ub, 1024 x ui32>"),
        **_each("zero half value", "f32"),
        **_each("i k row start", "index"),
        **_each("p q", "ptr<f32>"),
        **_each("a1 b1", "<l1, 16384 x f16>"),
        "a0": "<l0a, 8192 x f16>",
        "b0": "<l0b, 16384 x f16>",
        "bits": "<ub, 128 x ui8>",
        "halves": "<ub, 1024 x f16>",
    },
}

BY_HEADING = {
    **_each(
        "tile.address tile.advance tile.fill tile.for_tasks tile.permute tile.slice tile.take "
        "tile.tile tile.view Loops",
        {"x": MATRIX},
    ),
    **_each("tile.atomic tile.write", {"y": "f32[1024]"}),
    "tile.asm": {"bits": "i32"},
    "tile.assign": {"next": "f32"},
    "tile.broadcast": {"max": "f32[M]"},
    "tile.buffer_atomic": {"counter": "view<f32>"},
    "tile.buffer_load": {"x": "view<f32[N]>"},
    "tile.buffer_store": {"sum": "f32"},
    "tile.call": {"x": "f32[N]"},
    "tile.combine": {"x": "f32[N]"},
    "tile.dot": {"sum": "f32[N, N]"},
    "tile.expand": {"row": "view<f32[1, N]>"},
    "tile.extract": {"pair": "f32[2]"},
    "tile.flatten": {"filters": "view<f32[K, M, N]>"},
    "tile.gather": {"line": "f32[N]"},
    "tile.if": {"x": "f32"},
    "tile.insert_slice": {"row": "f32[1, N]"},
    "tile.jagged": {"offsets": "view<i64[M]>"},
    "tile.launch": _each("x y", "view<f32[N]>"),
    "tile.masked": {"x": "view<f32[N]>"},
    "tile.pack": _each("a b", "f32"),
    "tile.reshape": {"x": "f32[N * 2]"},
    "tile.squeeze": {"rows": "tile.tile %table [1, -1]"},
    "tile.store": {"y": "f32[N]"},
    "tile.valid": {"x": "f32[N]"},
    "tile.while": _each("start two zero", "i32"),
    "tile_gpu.async_copy": {"from": "ptr<f16>", "to": SHARED_POINTER},
    "tile_gpu.convert_layout": {
        "spread": "tile.constant 0 : f32[64] in #tile_gpu.layout<[register 2:1, lane 32:1]>",
    },
    "tile_gpu.ldmatrix": {"row": SHARED_POINTER},
    "tile_gpu.mma": {"a": "f16[8]", "b": "f16[4]", "sums": "f32[4]"},
    "tile_gpu.shuffle": {"sum": "f32"},
    "tile_gpu.stmatrix": {"row": SHARED_POINTER, "halves": "f16[8]"},
    "tile_gpu.tensor_load": {"a": "view<bf16[M, K]>", "image": "view<bf16[M, N, K]>"},
    "tile_gpu.tensor_store": {"product": "f16[64, 64]"},
    "tile_gpu.wgmma": {
        **_each("a b values", SWIZZLED),
        "sums": "f32[2, 16]",
        "weights": "f16[2, 16]",
    },
    "tile_gpu.wgmma_wait": {
        "next": "tile_gpu.wgmma %ring[%stage], %ring[%stage] acc(%zeros)",
        "zeros": "f32[2, 16]",
    },
    "tile_npu.copy_nz": {"a": "ptr<f16>"},
    "tile_npu.fixpipe": {"c": "ptr<f32>", "sums": "<l0c, 32768 x f32>"},
    "tile_npu.get": {"rows": "ptr<i32>"},
    "tile_npu.mmad": {"c": "<l0c, 32768 x f32>"},
    "The tile_npu dialect": {"x": "ptr<f32>"},
}

CALLEES = """
tile.func @total(%x: f32[N]) -> f32 {
  %sum = tile.reduce sum %x over [0]
  tile.return %sum
}
tile.kernel @scale(%x: view<f32[N]>, %y: view<f32[N]>) threads {}
"""
FUNCTIONS = (
    "tile.kernel @example({})",
    "tile.kernel @example({}) threads [256] attributes {{tile_gpu.producers = 128}}",
    "tile.kernel @example({}) grid [8] threads [128] cluster 8",
    "tile.host @example({})",
)


def _free_names(text):
    text = re.sub(r'"[^"]*"|//.*', "", text)
    binders = r"^ *((?:%\w+, )*%\w+) = |(?:with|for_tasks) \((.*?)\)|(?:for |\(|, )(%\w+) = "
    bound = re.findall(r"%(\w+)", str(re.findall(binders, text, re.MULTILINE)))
    return [name for name in dict.fromkeys(re.findall(r"%(\w+)", text)) if name not in bound]


def complete(text, heading):
    """The modules that the example may be part of, one for each of FUNCTIONS."""
    if text.startswith("#"):
        return [text if " = " in text else f"#alias = {text}"]
    dialect = max(re.findall(r"\btile(?:_\w+)?(?=\.)", text), key=len, default="tile")
    known = BY_NAME.get(dialect, {}) | BY_HEADING.get(heading, {})
    arguments, lines = {"sizes": "view<f32[K, M, N]>"}, {}

    def define(name):
        assert name in known, f"give %{name} under {heading!r} a type in {__file__}"
        entry = known[name]
        if entry.startswith("tile"):
            for operand in _free_names(entry):
                define(operand)
            lines[name] = entry
        elif entry.startswith("<"):
            lines[name] = f"tile_npu.buffer : {entry}"
        elif entry.endswith("]") or name in ("zero", "inf", "minus_inf"):
            lines[name] = f"tile.constant 0 : {entry}"
        elif entry.endswith("shared>"):
            lines[f"{name}_buffer"] = "tile.declare shared : view<f16[1024]>"
            lines[name] = f"tile.address %{name}_buffer"
        else:
            arguments[name] = entry

    for name in _free_names(text):
        define(name)
    if "x.stride0" in text:
        arguments["x"] = MATRIX
    signature = ", ".join(f"%{name}: {kind}" for name, kind in arguments.items())
    body = "".join(f"%{name} = {op}\n" for name, op in lines.items()) + text
    return [f"{function.format(signature)} {{\n{body}}}{CALLEES}" for function in FUNCTIONS]
