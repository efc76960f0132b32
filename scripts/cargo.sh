#!/usr/bin/env bash
# Runs Cargo with the CUDA compiler that JCUHASH_NVCC names, else with the toolchain's.
set -euo pipefail

nvcc=${JCUHASH_NVCC:-$("$(dirname "$0")/toolchain.sh" nvcc)}
if [[ -n $nvcc ]]; then
  export JCUHASH_NVCC=$nvcc
else
  echo "No nvcc, and no micromamba, mamba or conda to install it: this build is for the CPU only." >&2
fi
exec cargo "$@"
