#!/usr/bin/env bash
# Builds Tile and runs every test. Those that need a GPU say so where they are skipped.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

utils/build.sh
ctest --test-dir build --output-on-failure --parallel
cmake --build build --target check-tile-lit
# Set by utils/sanitize.sh. Python is not linked with the sanitizers, and leaks of its own.
[[ -z ${TILE_PRELOAD:-} ]] || export LD_PRELOAD=$TILE_PRELOAD ASAN_OPTIONS+=:detect_leaks=0
build/venv/bin/python -m pytest -q -n auto --dist worksteal test/EndToEnd
build/venv/bin/python -m pytest -q -n auto --dist worksteal test/Python
