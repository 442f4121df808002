#!/usr/bin/env bash
# Fuzzes the parsers and verifiers, starting from the examples and the tests.
# Usage: utils/sanitize.sh utils/fuzz.sh [SECONDS [FLAG OF LIBFUZZER...]]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

mkdir -p build/fuzz/corpus
build/venv/bin/python -B test/Fuzz/seed.py build/fuzz
cd build/fuzz
# Clang links the C++ library for libFuzzer ahead of the sanitizers.
export LD_PRELOAD=$TILE_PRELOAD
../bin/tile-fuzz corpus -dict=words -max_len=4096 -timeout=20 -len_control=0 -mutate_depth=2 -max_total_time="${1:-1200}" "${@:2}"
