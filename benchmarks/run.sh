#!/usr/bin/env bash
# Runs the C benchmark and, if its case 100m is among those run, the same calls from Java. The build puts this script
# in build/bench/ beside the programs.
#
#   run.sh FOLDER [--no-peers] [CASE...]    writes FOLDER/<card>/<case>.json and FOLDER/<card>/100m-java.json
set -euo pipefail

here=$(dirname "$0")
results=${1:?usage: run.sh FOLDER [--no-peers] [CASE...]}
shift

gpu=$(nvidia-smi --id=0 --query-gpu=driver_version,name --format=csv,noheader)
driver=${gpu%%, *}
card=${gpu#*, }
card=${card//[^[:alnum:]]/-}
folder=$results/${card,,}
mkdir -p "$folder"

# Whether these arguments select the case 100m. Its file cannot tell: an earlier run may have left it.
selects_100m() {
  local argument named=false
  for argument; do
    [[ $argument != 100m ]] || return 0
    [[ $argument == -* ]] || named=true
  done
  ! $named
}

"$here/jcuhash-bench" --json "$folder" --driver "$driver" "$@"
if selects_100m "$@"; then
  # The benchmark keeps one array of 400 MB on the heap.
  JCUHASH_DEVICE=cuda:0 java -Xmx1g --enable-native-access=ALL-UNNAMED -cp "$here/jars/*" \
    jcuhash.benchmarks.Main "$folder/100m.json" "$folder/100m-java.json"
fi
