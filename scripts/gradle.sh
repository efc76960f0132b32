#!/usr/bin/env bash
# Runs the toolchain's Gradle.
set -euo pipefail

gradle=$("$(dirname "$0")/toolchain.sh" gradle)
exec "$gradle" "$@"
