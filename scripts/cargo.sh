#!/usr/bin/env bash
# Runs Cargo with the CUDA compiler that JCUHASH_NVCC names, else with the toolchain's. A build without kernels gets none.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
export JCUHASH_KERNEL_CACHE=${JCUHASH_KERNEL_CACHE:-$root/target/kernels}
if [[ ${JCUHASH_CUDA_ARCHS:-} != none ]]; then
  JCUHASH_NVCC=${JCUHASH_NVCC:-$("$root/scripts/toolchain.sh" nvcc)}
  export JCUHASH_NVCC
fi
exec "${JCUHASH_CARGO:-cargo}" "$@"
