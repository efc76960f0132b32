#!/usr/bin/env bash
# Runs the CUDA benchmark, the cases cpu, graphs, arrays, fastutil and crossover and, if the case 100m is among those
# run, its calls from Java. The build puts this script in build/bench/ beside the programs.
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

options=() cases=() cuda_cases=()
for argument; do
  case $argument in
    -*) options+=("$argument") ;;
    cpu | graphs | arrays | fastutil | crossover) cases+=("$argument") ;;
    *) cases+=("$argument") cuda_cases+=("$argument") ;;
  esac
done

# Whether the case $1 is to run. With none named, all are.
selected() {
  [[ ${#cases[@]} == 0 || " ${cases[*]} " == *" $1 "* ]]
}

# A program that fails does not cost the results of the others.
status=0
if [[ ${#cases[@]} == 0 || ${#cuda_cases[@]} != 0 ]]; then
  "$here/jcuhash-bench" --json "$folder" --driver "$driver" "${options[@]}" "${cuda_cases[@]}" || status=1
fi
if selected cpu; then
  "$here/jcuhash-cpu-bench" "$folder/cpu.json" || status=1
fi
if selected graphs; then
  JCUHASH_DEVICE=cuda:0 "$here/jcuhash-graph-bench" --json "$folder/graphs.json" --driver "$driver" || status=1
fi
if selected 100m; then
  # The benchmark keeps one array of 400 MB on the heap.
  JCUHASH_DEVICE=cuda:0 java -Xmx1g --enable-native-access=ALL-UNNAMED -cp "$here/jars/*" \
    jcuhash.benchmarks.Main "$folder/100m.json" "$folder/100m-java.json" || status=1
fi
if selected arrays; then
  # It keeps up to four arrays of 400 MB on the heap. Touching the heap first keeps page faults out of the times.
  JCUHASH_DEVICE=cuda:0 java -Xms4g -Xmx4g -XX:+AlwaysPreTouch --enable-native-access=ALL-UNNAMED -cp "$here/jars/*" \
    jcuhash.benchmarks.HeapArrays "$driver" "$folder/arrays.json" || status=1
fi
# fastutil's tables lie on the heap, where page faults and small pages would slow them.
fastutil_jvm=(java -Xms4g -Xmx4g -XX:+AlwaysPreTouch -XX:+UseTransparentHugePages --enable-native-access=ALL-UNNAMED
  -cp "$here/jars/*")
if selected fastutil; then
  "${fastutil_jvm[@]}" jcuhash.benchmarks.OneThread "$folder/fastutil.json" || status=1
fi
if selected crossover; then
  JCUHASH_DEVICE=cuda:0 "${fastutil_jvm[@]}" jcuhash.benchmarks.Crossover "$driver" "$folder/crossover.json" || status=1
fi
exit "$status"
