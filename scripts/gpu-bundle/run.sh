#!/usr/bin/env bash
# The entry point of the GPU bundle. It needs the NVIDIA driver, and for `sanitize` compute-sanitizer.
set -uo pipefail
shopt -s nullglob

usage() {
  cat >&2 <<'USAGE'
usage: run.sh test                                 the Rust, C and Java tests, and the sample on the GPU and on the CPU
       run.sh sanitize                             memcheck over the gpu tests, racecheck over a few
       run.sh sanitize FILTER [OPTION...]          both over the core's tests that these arguments select
       run.sh bench FOLDER [--no-peers] [CASE...]  the benchmarks, with results in FOLDER; see bench --help
JCUHASH_DEVICE is cuda unless it is set.
USAGE
  exit 2
}

bundle=$(cd "$(dirname "$0")" && pwd)
export PATH=$bundle/jvm/bin:$PATH
export JCUHASH_DEVICE=${JCUHASH_DEVICE:-cuda}
# shellcheck source=scripts/steps.sh
source "$bundle/steps.sh"

# shellcheck disable=SC2329 # `step` calls it.
sample() {
  JCUHASH_DEVICE=$1 java --enable-native-access=ALL-UNNAMED -cp "$bundle/java/*" JCudppHashSample
}

run_tests() {
  for executable in "$bundle"/rust/*/*; do
    # The emulated kernels are slow, and show nothing here that they do not show without a GPU.
    step "${executable#"$bundle"/}" "$executable" --quiet --skip host::
  done
  step "C test" env "LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$bundle/c-test/cudpp_test"
  step "Java tests" "$bundle/java/test.sh" "$bundle/jvm/bin/java"
  step "sample on $JCUHASH_DEVICE" sample "$JCUHASH_DEVICE"
  step "sample on cpu" sample cpu
}

# The tests provoke driver errors on purpose, so those are no findings.
sanitize() {
  step "$1 of $2" compute-sanitizer --tool "$1" --error-exitcode 1 --report-api-errors no --print-limit 10 \
    "$bundle/rust/$2" --quiet "${@:3}"
}

# racecheck would take minutes over all the gpu tests.
run_sanitizers() {
  if (($#)); then
    sanitize memcheck core/suite "$@"
    sanitize racecheck core/suite "$@"
  else
    sanitize memcheck core/suite gpu
    sanitize racecheck core/suite tour --test-threads 1 --skip cpu:: --skip host::
    sanitize memcheck graph/sets gpu
    sanitize racecheck graph/sets gpu::hubs
  fi
}

case ${1:-} in
  test) run_tests ;;
  sanitize) run_sanitizers "${@:2}" ;;
  bench) exec "$bundle/bench/jcuhash-bench" "${@:2}" ;;
  *) usage ;;
esac
exit_with_summary
