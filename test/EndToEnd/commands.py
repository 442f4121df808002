"""Runs the tools of this checkout's build."""

import subprocess

from tile_capi import ROOT


def tile_opt(*flags, source=""):
    """The finished process, with its `stdout` and `stderr`. It must succeed."""
    command = [ROOT / "build/bin/tile-opt", *flags]
    result = subprocess.run(
        command, input=source, capture_output=True, text=True, check=False, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result
