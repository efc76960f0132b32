#!/usr/bin/env bash
# The entry point of the GPU bundle. It needs the NVIDIA driver, and for `sanitize` compute-sanitizer.
set -uo pipefail
shopt -s nullglob

usage() {
  cat >&2 <<'USAGE'
usage: run.sh test                                 the Rust and Java tests, and the sample on the GPU and on the CPU
       run.sh sanitize [FILTER [OPTION...]]        memcheck and racecheck over the core suite; the default filter is gpu
       run.sh bench FOLDER [--no-peers] [CASE...]  the benchmarks, with JSON results in FOLDER
JCUHASH_DEVICE is cuda unless it is set.
USAGE
  exit 2
}

bundle=$(cd "$(dirname "$0")" && pwd)
export PATH=$bundle/jvm/bin:$PATH
export JCUHASH_DEVICE=${JCUHASH_DEVICE:-cuda}
summary=()
status=0

# Runs a command under a title. A failure stops nothing: one visit to the GPU host should show every fault.
step() {
  local title=$1 start=$SECONDS verdict=ok
  shift
  echo "== $title"
  "$@" || { verdict=FAILED; status=1; }
  summary+=("$(printf '%-6s %4d s  %s' "$verdict" $((SECONDS - start)) "$title")")
}

sample() {
  JCUHASH_DEVICE=$1 java --enable-native-access=ALL-UNNAMED -cp "$bundle/java/*" JCudppHashSample
}

run_tests() {
  for executable in "$bundle"/rust/*/*; do
    step "${executable#"$bundle"/}" "$executable" --quiet
  done
  step "Java tests" "$bundle/java/test.sh" "$bundle/jvm/bin/java"
  step "sample on $JCUHASH_DEVICE" sample "$JCUHASH_DEVICE"
  step "sample on cpu" sample cpu
}

# The tests provoke driver errors on purpose, so those are no findings.
run_sanitizers() {
  for tool in memcheck racecheck; do
    step "$tool" compute-sanitizer --tool "$tool" --error-exitcode 1 --report-api-errors no --print-limit 10 \
      "$bundle/rust/core/suite" --quiet "${@:-gpu}"
  done
}

case ${1:-} in
  test) run_tests ;;
  sanitize) run_sanitizers "${@:2}" ;;
  bench) exec "$bundle/bench/run.sh" "${@:2}" ;;
  *) usage ;;
esac
printf '%s\n' "== Summary" "${summary[@]}"
exit "$status"
