#!/usr/bin/env bash
# Compares a public interface with its baseline, api/NAME.txt.
#
#   baseline.sh check NAME FILE   fails if they differ; FILE is a jar or libjcuhash.so
#   baseline.sh extend NAME FILE  adds the new lines to the baseline, and fails if it would lose one
set -euo pipefail
export LC_ALL=C

if [[ $# != 3 || $1 != @(check|extend) ]]; then
  echo "usage: $0 check|extend NAME FILE" >&2
  exit 2
fi
action=$1
baseline=api/$2.txt
file=$(realpath "$3")
cd "$(dirname "$0")/../.."

language=c
[[ $file != *.jar ]] || language=java
present=$("scripts/api/list-$language.sh" "$file" | sort -u)
promised=$([[ ! -f $baseline ]] || sort -u "$baseline")
gone=$(comm -23 <(echo "$promised") <(echo "$present") | sed -n 's/^./- &/p')
new=$(comm -13 <(echo "$promised") <(echo "$present") | sed -n 's/^./+ &/p')

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

if [[ -n $gone ]]; then
  fail "This breaks compatibility: lines of $baseline are gone or changed." "$gone" ${new:+"$new"} \
    "Programs rely on them, so bring them back. 'make api-baseline' drops no line: see api/README.md."
elif [[ -n $new && $action == check ]]; then
  fail "This is public, but not in $baseline:" "$new" \
    "If users should have it, run 'make api-baseline' and commit the result. Otherwise hide it."
elif [[ -n $new ]]; then
  echo "$present" >"$baseline"
  printf '%s\n' "Added to $baseline:" "$new"
fi
