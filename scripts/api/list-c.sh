#!/usr/bin/env bash
# Lists the C interface, one fact to a line: what a libjcuhash.so exports, and what GCC makes of include/.
set -euo pipefail
export LC_ALL=C

library=$(realpath "${1:?usage: list-c.sh LIBRARY}")
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The prototypes, types, variables and macros that the C file $1 sees. A macro without a value is an include guard.
declarations() {
  gcc -std=c99 -I. -c "$1" -o "$1.o" -aux-info "$1.prototypes" \
    -g -fno-eliminate-unused-debug-types -fno-eliminate-unused-debug-symbols
  sed -n 's|^/\* .* \*/ extern \(.*\);$|function \1|p' "$1.prototypes"
  readelf --debug-dump=info "$1.o" | awk -f scripts/api/dwarf.awk
  gcc -std=c99 -I. -E -dM "$1" | sed -n 's/^#define \([^ ]* ..*\)/macro \1/p'
}

printf '#include "%s"\n' include/*.h >"$scratch/ours.c"
sed -n '/^#include </p' include/*.h >"$scratch/system.c"
declarations "$scratch/ours.c" | sort -u >"$scratch/ours"
declarations "$scratch/system.c" | sort -u >"$scratch/system"
comm -23 "$scratch/ours" "$scratch/system"
printf 'header %s\n' include/*.h

# The JNI functions belong to jcuhash.internal.
nm --dynamic --defined-only "$library" | awk '$3 !~ /^(Java|JNI)_/ { print "symbol " $3 }'
readelf --dynamic "$library" | sed -n 's/.*(SONAME).*\[\(.*\)\]/soname \1/p'

# Only the library knows this constant's value.
gcc -Iinclude -o "$scratch/constant" -x c - -x none "$library" <<'END'
#include <cudpp_hash.h>
#include <stdio.h>
int main(void) { printf("value CUDPP_HASH_KEY_NOT_FOUND = 0x%X\n", CUDPP_HASH_KEY_NOT_FOUND); }
END
LD_LIBRARY_PATH=$(dirname "$library") "$scratch/constant"
