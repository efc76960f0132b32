#!/usr/bin/env bash
# Runs the C benchmark and, if its case 100m is among those run, the same calls from Java. The build puts this script
# in build/bench/ beside the programs.
#
#   run.sh FOLDER [--no-peers] [CASE...]    writes FOLDER/<card>-c.json and FOLDER/<card>-java.json
set -euo pipefail

here=$(dirname "$0")
results=${1:?usage: run.sh FOLDER [--no-peers] [CASE...]}
shift

gpu=$(nvidia-smi --id=0 --query-gpu=driver_version,name --format=csv,noheader)
driver=${gpu%%, *}
card=${gpu#*, }
card=${card//[^[:alnum:]]/-}
stem=$results/${card,,}
mkdir -p "$results"

"$here/jcuhash-bench" --json "$stem-c.json" --driver "$driver" "$@"
if grep -q '"name": "100m"' "$stem-c.json"; then
  # The benchmark keeps one array of 400 MB on the heap.
  JCUHASH_DEVICE=cuda:0 java -Xmx1g --enable-native-access=ALL-UNNAMED -cp "$here/jars/*" \
    jcuhash.benchmarks.Main "$stem-c.json" 100m "$stem-java.json"
fi
