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

# PyTorch itself is not to be checked by the sanitizers.
[[ -z ${TILE_PRELOAD:-} ]] || exit 0

# PyTorch takes 6 GB, so only these tests get it. The copy is made last, as in utils/build.sh.
if ! cmp -s utils/requirements-torch.txt build/venv-torch/requirements.txt; then
  echo "Installing PyTorch in build/venv-torch"
  python3 -m venv build/venv-torch
  build/venv-torch/bin/python -m pip install --quiet --disable-pip-version-check --no-compile \
    -r utils/requirements-torch.txt
  cp utils/requirements-torch.txt build/venv-torch/requirements.txt
fi
build/venv-torch/bin/python -m pytest -q test/Torch
