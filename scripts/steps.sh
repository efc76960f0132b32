# shellcheck shell=bash
# For scripts that run several things: a failure stops nothing, so that one long run shows every fault.

summary=()
status=0

# Runs a command under a title.
step() {
  local title=$1 start=$SECONDS verdict=ok
  shift
  echo "== $title"
  "$@" || verdict=FAILED status=1
  summary+=("$(printf '%-6s %4d s  %s' "$verdict" $((SECONDS - start)) "$title")")
}

exit_with_summary() {
  printf '%s\n' "== Summary" "${summary[@]}"
  exit "$status"
}
