#!/usr/bin/env bash
# The entry point of the large GPU bundle. It needs the NVIDIA driver, and keeps Spark's files and log in work/ beside it.
# shellcheck disable=SC2329 # `step` calls the functions.
set -uo pipefail

usage() {
  cat >&2 <<'USAGE'
usage: run.sh test [OPTION...]        the tests of Arrow and Spark; the options are those of JUnit's console
       run.sh bench FOLDER [ROWS...]  the benchmark of Spark, with results in FOLDER
JCUHASH_DEVICE is cuda unless it is set.
USAGE
  exit 2
}

bundle=$(cd "$(dirname "$0")" && pwd)
export JAVA_HOME=$bundle/jvm JCUHASH_DEVICE=${JCUHASH_DEVICE:-cuda}
# shellcheck source=scripts/steps.sh
source "$bundle/steps.sh"

readonly JUNIT=(org.junit.platform.console.ConsoleLauncher execute --disable-banner --disable-ansi-colors
  --details-theme=ascii --fail-if-no-tests --scan-classpath)

# Starts a JVM that can run a local cluster, as gradle/spark-cluster.gradle does. $1 is the executors' class path.
spark_java() {
  local home=$bundle/work
  local options=(--enable-native-access=ALL-UNNAMED -XX:-UsePerfData "-Djava.io.tmpdir=$home/tmp"
    "-Dlog4j2.configurationFile=$bundle/spark-cluster/log4j2.properties" "-Djdk.net.hosts.file=$home/hosts")
  rm -rf "$home"
  mkdir -p "$home"/{jars,tmp}
  echo "127.0.0.1 localhost $(uname -n)" >"$home/hosts"
  SPARK_HOME=$home SPARK_CONF_DIR=$home SPARK_LOCAL_DIRS=$home/tmp SPARK_SCALA_VERSION=2.13 SPARK_DIST_CLASSPATH=$1 \
    SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1 \
    "$JAVA_HOME/bin/java" "@$bundle/spark-cluster/driver.options" "${options[@]}" -Dspark.ui.enabled=false \
    "-Dspark.sql.warehouse.dir=$home/warehouse" "-Dspark.executor.defaultJavaOptions=$(printf '"%s" ' "${options[@]}")" \
    "${@:2}"
}

arrow_tests() {
  "$JAVA_HOME/bin/java" --add-opens=java.base/java.nio=ALL-UNNAMED --enable-native-access=ALL-UNNAMED \
    -cp "$bundle/arrow/tests:$bundle/arrow/duckdb:$bundle/arrow/*:$bundle/junit/*" "${JUNIT[@]}" "$bundle/arrow/tests" "$@"
}

spark_tests() {
  local libraries="$bundle/spark/*:$bundle/junit/*" shipped=("$bundle"/spark-tests/*.jar)
  spark_java "$libraries" "-Dspark.jars=$(IFS=, && echo "${shipped[*]}")" -cp "$bundle/spark-tests/*:$libraries" \
    "${JUNIT[@]}" "$bundle"/spark-tests/*-tests.jar "$@"
}

spark_benchmark() {
  local jars="$bundle/spark/benchmark/*:$bundle/spark/*"
  spark_java "$jars" -cp "$jars" jcuhash.benchmarks.SparkMain "$1" "$bundle/work/benchmark" "${@:2}"
}

case ${1:-} in
  test)
    step "Arrow tests" arrow_tests "${@:2}"
    step "Spark tests" spark_tests "${@:2}"
    ;;
  bench)
    (($# > 1)) || usage
    step "Spark benchmark" spark_benchmark "${@:2}"
    ;;
  *) usage ;;
esac
exit_with_summary
