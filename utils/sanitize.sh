#!/usr/bin/env bash
# Builds Tile with sanitizers in build/, which must be new or of this script, and runs a command.
# Usage: utils/sanitize.sh [COMMAND...]. The default is utils/test.sh.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# MLIR's archives are not instrumented, so they would not undo the poisoning by its headers.
export ASAN_OPTIONS=allow_user_poisoning=0:allocator_may_return_null=1
# Frames on the heap would slow the interpreter further.
ASAN_OPTIONS+=:detect_stack_use_after_return=0
export UBSAN_OPTIONS=print_stacktrace=1
CC=clang-22 CXX=clang++-22 utils/build.sh -DTILE_SANITIZE=ON
TILE_PRELOAD="$(clang-22 -print-file-name="libclang_rt.asan-$(uname -m).so") libstdc++.so.6"
export TILE_PRELOAD
"${@:-utils/test.sh}"
