"""Starts the tools that a wheel holds."""

import os
import pathlib
import sys


def run() -> None:
    tool = pathlib.Path(__file__).parent / "bin" / pathlib.Path(sys.argv[0]).name
    os.execv(tool, [tool.name, *sys.argv[1:]])
