"""Writes the fuzzer's first inputs to FOLDER/corpus, and its dictionary to FOLDER/words."""

import hashlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def read_cases():
    """Each function on its own too, as a mutation seldom leaves a long input valid."""
    for file in [*ROOT.glob("examples/**/*.mlir"), *ROOT.glob("test/**/*.mlir")]:
        for part in file.read_text("utf-8", "replace").split("// -----"):
            part = re.sub(r"\s*//.*", "", part)
            yield part
            yield from re.findall(r"^tile\.(?:kernel|func) .*?^}$", part, re.MULTILINE | re.DOTALL)


def main(folder):
    words = {"0", "-1", "2147483648", "9223372036854775807", "-9223372036854775808"}
    for case in read_cases():
        words.update(re.findall(r"(?<![%@\w.])[#!]?[a-z][\w.]{1,40}", case, re.ASCII))
        data = case.encode()
        (folder / "corpus" / hashlib.sha1(data).hexdigest()).write_bytes(data)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in sorted(words)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
