#!/usr/bin/env bash
# Runs the toolchain's clang-format, with the given options, over the kernels and the CUDA benchmark.
set -euo pipefail
cd "$(dirname "$0")/.."

clang_format=$(scripts/toolchain.sh clang-format)
if [[ -z $clang_format ]]; then
  echo "skipped: clang-format, since there is no micromamba, mamba or conda to install it" >&2
  exit 0
fi
find kernels benchmarks/cuda -regextype egrep -regex '.*\.(cu|cuh|cpp|hpp|h)' -exec "$clang_format" "$@" {} +
