#!/usr/bin/env bash
# Installs what is missing, then configures and builds Tile in build/.
# It needs GCC 16 and CMake 4.4.
# MLIR_DIR and TILE_CUDA_ROOT pick an MLIR and a CUDA toolkit; arguments go to CMake.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

install_system_packages() {
  local package missing=() as_root=()
  local packages=(clang-22 lld-22 clang-format-22 clang-tidy-22 ninja-build ccache git
    libzstd-dev zlib1g-dev libgtest-dev python3-dev python3-venv)
  [[ $* != *TILE_SANITIZE* ]] || packages+=(libclang-rt-22-dev)
  [[ -n ${MLIR_DIR:-} ]] || packages+=(libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools)

  # Elsewhere the user provides these, and CMake names any that is absent.
  command -v apt-get >/dev/null || return 0
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

pip_install() {
  build/venv/bin/python -m pip install --quiet --disable-pip-version-check "$@"
}

install_python_packages() {
  # The copy is made last, so an interrupted install is redone.
  cmp -s utils/requirements.txt build/venv/requirements.txt && return 0
  echo "Installing Python packages in build/venv"
  python3 -m venv build/venv
  pip_install -r utils/requirements.txt
  cp utils/requirements.txt build/venv/requirements.txt
}

is_cuda_root() {
  [[ -x $1/bin/ptxas && -f $1/nvvm/libdevice/libdevice.10.bc ]]
}

# Sets TILE_CUDA_ROOT to a folder with ptxas and libdevice.
find_or_install_cuda() {
  if [[ -n ${TILE_CUDA_ROOT:-} ]]; then
    is_cuda_root "$TILE_CUDA_ROOT" && return 0
    echo "error: TILE_CUDA_ROOT=$TILE_CUDA_ROOT lacks bin/ptxas or nvvm/libdevice" >&2
    return 1
  fi
  local ptxas wheels=$PWD/build/cuda/nvidia/cu13
  ptxas=$(command -v ptxas || true)
  for TILE_CUDA_ROOT in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${ptxas%/bin/ptxas}" /usr/local/cuda \
    "$wheels"; do
    [[ -n $TILE_CUDA_ROOT ]] && is_cuda_root "$TILE_CUDA_ROOT" && return 0
  done
  echo "Installing ptxas and libdevice in build/cuda"
  pip_install --no-deps --upgrade --target build/cuda \
    nvidia-cuda-nvcc==13.0.88 nvidia-nvvm==13.0.88
  TILE_CUDA_ROOT=$wheels
}

install_system_packages "$@"
install_python_packages
find_or_install_cuda

options=("-DTILE_CUDA_ROOT=$TILE_CUDA_ROOT" -DTILE_BUILD_PYTHON=ON
  "-DPython_EXECUTABLE=$PWD/build/venv/bin/python")
[[ -z ${MLIR_DIR:-} ]] || options+=("-DMLIR_DIR=$MLIR_DIR")
[[ ${CI:-} != true ]] || options+=(-DTILE_WERROR=ON)
cmake -G Ninja -B build "${options[@]}" "$@"
cmake --build build
