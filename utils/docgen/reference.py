"""The op and pass references: what mlir-tblgen writes, less what only its C++ means."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

NOTICE = "<!-- utils/generate_docs.py writes this page from TableGen. Edit the .td files. -->"

PASS_GROUPS = {
    "Target-neutral passes": "Dialect/Tile/Transforms/Passes.td",
    "CPU passes": "Dialect/TileCPU/Transforms/Passes.td",
    "GPU passes": "Dialect/TileGPU/Transforms/Passes.td",
    "Conversions to LLVM": "Conversion/Passes.td",
    "Lowering to the NPU": "Conversion/TileToNPU/Passes.td",
    "Passes on NPU instructions": "Dialect/TileNPU/Transforms/Passes.td",
}


@dataclass
class TableGen:
    llvm: Path
    include: Path

    def run(self, sources: list[Path], *flags: str) -> str:
        """The Markdown for all of `sources` together, without the first line's notice."""
        folders = [f"-I{self.llvm / 'include'}", f"-I{self.include}"]
        text = subprocess.check_output(
            [self.llvm / "bin/mlir-tblgen", *flags, *folders],
            input="".join(f'include "{source}"\n' for source in sources),
            text=True,
        )
        return text.partition("\n")[2]


def _tidy(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", f"{NOTICE}\n\n{text}").rstrip() + "\n"


def _index(text: str) -> str:
    """A link to each entry of `text`."""
    names = re.findall(r"^### `(.*)`$", text, re.MULTILINE)
    anchors = [re.sub(r"[^\w-]", "", name) for name in names]
    return "\n".join(f"[`{name}`](#{anchor})" for name, anchor in zip(names, anchors, strict=True))


def _condense_table(table: re.Match[str]) -> str:
    """One item of a list, as most of these tables have a row or two."""
    title, rows = table.groups()
    if title == "Cases":
        entries = [f"`{case}`" for case in re.findall(r"` \| (\w+) \|$", rows, re.MULTILINE)]
    else:
        pairs = re.findall(r"<code>(\w+)</code></td><td>.*?</td><td>(.*?)</td>", rows)
        pairs += re.findall(r"^\| `(\w+)` \| (.*) \|$", rows, re.MULTILINE)
        entries = [f"`{name}` ({meaning})" for name, meaning in pairs]
    return f"- {title}: {', '.join(entries)}\n"


def _condense(text: str) -> str:
    # A format is mostly `custom<...>` directives, so the examples show the syntax instead.
    text = re.sub(r"^Syntax:\n\n```\n.*?```\n", "", text, flags=re.MULTILINE | re.DOTALL)
    text = re.sub(r"^(Traits|Interfaces|Effects): .*\n", "", text, flags=re.MULTILINE)
    text = re.sub(r"^#### Parameters:\n\n(\|.*\n)+", "", text, flags=re.MULTILINE)
    text = re.sub(r"^#### (\w+):\n\n((?:[|<].*\n)+)\n?", _condense_table, text, flags=re.MULTILINE)
    text = re.sub(
        r"^(### `.*`) \(.*::(\w+)\)\n\n(_.*_)$", r"\1\n\n\3 (`\2`)", text, flags=re.MULTILINE
    )
    return re.sub(r"^(- .*\n)(?=#)", r"\1\n", text, flags=re.MULTILINE)


def _split_enums(text: str) -> tuple[str, list[str]]:
    body, _, enums = text.partition("## Enums\n")
    return body, [enum.strip() for enum in re.split(r"^(?=### )", enums, flags=re.MULTILINE)[1:]]


def write_dialects(tablegen: TableGen) -> dict[str, str]:
    """The page of each dialect, by the dialect's name."""
    pages = {}
    shown: set[str] = set()
    for folder in sorted(tablegen.include.glob("tile/Dialect/*/IR")):
        name = re.sub(r"^tile(?=.)", "tile_", folder.parent.name.lower())
        sources = list(folder.glob("Ops.td")) or sorted(folder.glob("*Ops.td"))
        text = _condense(tablegen.run(sources, "-gen-dialect-doc", f"-dialect={name}"))
        # mlir-tblgen lists each enum that is included, so those of `tile` come again.
        body, enums = _split_enums(text)
        own = [enum for enum in enums if enum not in shown]
        shown.update(own)
        body = body.replace("[TOC]", _index(body))
        pages[name] = _tidy("\n\n".join([body, *(["## Enums", *own] if own else [])]))
    return pages


def write_passes(tablegen: TableGen) -> str:
    sources = {title: tablegen.include / "tile" / path for title, path in PASS_GROUPS.items()}
    if missing := set(tablegen.include.rglob("Passes.td")) - set(sources.values()):
        raise ValueError(f"PASS_GROUPS in {__file__} lacks {missing.pop()}")
    parts = [
        "# Pass reference",
        "What each pass needs and leaves. [Passes](../passes.md) has their order in the pipelines.",
    ]
    for title, source in sources.items():
        text = tablegen.run([source], "-gen-pass-doc").replace("### `-", "### `--")
        parts += [f"## {title}", _index(text), text]
    return _tidy("\n\n".join(parts))
