#!/usr/bin/env bash
# Runs the tests of each platform named on this machine, on the CPU back end, once `make test-platforms` has built the
# jars. The Java tests run the samples too.
# shellcheck disable=SC2329 # `step` calls the functions.
set -uo pipefail
cd "$(dirname "$0")/../.." || exit
source scripts/steps.sh

export JCUHASH_DEVICE=cpu
# Under qemu these would measure the emulator's own memory and threads, or need a C compiler for Arm.
readonly NOT_UNDER_QEMU='.*\.(HostMemory|Leak|Driver|GpuDiscovery|PinnedAddress|RealJCuda|Reset)Test'

rust_tests() {
  JCUHASH_CUDA_ARCHS=none scripts/platforms/cargo.sh "$platform" test -p jcuhash -p jcuhash-graph --lib --tests \
    --no-fail-fast --config "target.'cfg(all())'.runner = '$runtime/run'" -- --quiet
}

java_tests() {
  build/gpu-bundle/java/test.sh "$runtime/$1" --details=summary "${@:2}"
}

musl_c_test() {
  local folder=build/platforms/$platform program=target/cross/cudpp_test
  PATH=$(scripts/toolchain.sh cross) zig cc -target x86_64-linux-musl -dynamic -Iinclude rust/bridge/tests/cudpp_test.c \
    "$folder/libjcuhash.so" -o "$program" && LD_LIBRARY_PATH=$folder "$runtime/root/lib/ld-musl-x86_64.so.1" "$program"
}

for platform; do
  runtime=$(scripts/platforms/runtime.sh "$platform") || exit
  step "$platform: Rust" rust_tests
  case $platform in
    linux-aarch64) step "$platform: Java" java_tests java --exclude-classname "$NOT_UNDER_QEMU" ;;
    windows-x86_64) step "$platform: Java" java_tests java.exe ;;
    linux-x86_64-musl) step "$platform: C" musl_c_test ;;
  esac
done
exit_with_summary
