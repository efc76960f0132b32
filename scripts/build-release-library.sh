#!/usr/bin/env bash
# Builds the library that we ship, target/dist/release/libjcuhash.so: every GPU architecture, an old glibc, no RPATH.
# It has a target folder of its own, so that it and the development build do not undo each other.
set -euo pipefail
cd "$(dirname "$0")/.."

# RHEL 8's.
readonly GLIBC_FLOOR=2.28
readonly TARGET=$PWD/target/dist
readonly LIBRARY=$TARGET/release/libjcuhash.so

refuse() {
  echo "Cannot release: $1" >&2
  exit 1
}

nvcc=${JCUHASH_NVCC:-$(scripts/toolchain.sh nvcc)}
[[ -n $nvcc ]] || refuse "the GPU kernels need nvcc. Put it, or micromamba, mamba or conda, on the PATH."
linker=$(scripts/toolchain.sh release-linker)

# conda-forge's gcc adds its own folder as an RPATH to all that it links. These specs are its own, less that rule.
mkdir -p "$TARGET"
"$linker" -dumpspecs | sed 's/%{!static:-rpath [^}]*}//' >"$TARGET/no-rpath.specs"

JCUHASH_NVCC=$nvcc JCUHASH_CUDA_ARCHS=all cargo rustc --locked --release -p jcuhash-bridge --lib --target-dir "$TARGET" \
  -- -C "linker=$linker" -C "link-arg=-specs=$TARGET/no-rpath.specs"

glibc=$(readelf --version-info "$LIBRARY" | grep -oP 'Name: GLIBC_\K[0-9.]+' | sort -V | tail -n 1)
printf '%s\n' "$glibc" "$GLIBC_FLOOR" | sort -V -C || refuse "$LIBRARY needs glibc $glibc, newer than $GLIBC_FLOOR."
dynamic_section=$(readelf --dynamic "$LIBRARY")
if grep -E '\((RPATH|RUNPATH)\)' <<<"$dynamic_section" >&2; then
  refuse "$LIBRARY has an RPATH."
fi
echo "$LIBRARY needs glibc $glibc and has no RPATH."
