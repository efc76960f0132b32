#!/usr/bin/env bash
# Checks that a libjcuhash.so loads on any Linux that we support: an old glibc, no RPATH, nothing of the CUDA toolkit.
set -euo pipefail

# RHEL 8's.
readonly GLIBC_FLOOR=2.28
readonly SYSTEM_LIBRARIES='lib(c|m|dl|rt|pthread|gcc_s)\.so\..*|ld-linux.*'

library=${1:?usage: check-release-library.sh FILE}

refuse() {
  echo "Cannot release: $library $1" >&2
  exit 1
}

glibc=$(readelf --version-info "$library" | grep -oP 'Name: GLIBC_\K[0-9.]+' | sort -V | tail -n 1)
printf '%s\n' "$glibc" "$GLIBC_FLOOR" | sort -V -C || refuse "needs glibc $glibc, newer than $GLIBC_FLOOR."
dynamic_section=$(readelf --dynamic "$library")
if grep -E '\((RPATH|RUNPATH)\)' <<<"$dynamic_section" >&2; then
  refuse "has an RPATH."
fi
if others=$(grep -oP '\(NEEDED\).*\[\K[^]]+' <<<"$dynamic_section" | grep -vxE "$SYSTEM_LIBRARIES"); then
  refuse "needs $others."
fi
echo "$library needs glibc $glibc and only the system's libraries, and has no RPATH."
