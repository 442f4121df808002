#!/usr/bin/env bash
# Builds Tile, compiles a softmax to PTX, then runs it and checks the result.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

utils/build.sh
show build/bin/tile-translate --to-ptx examples/softmax.mlir -o build/softmax.ptx
if nvidia-smi -L &>/dev/null; then
  show build/bin/tile-run examples/softmax.mlir --target=cuda --check
else
  printf '\nThere is no GPU here, so the kernel runs on the CPU.\n'
  show build/bin/tile-run examples/softmax.mlir --target=cpu --check
fi
