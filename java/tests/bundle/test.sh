#!/usr/bin/env bash
# Runs the Java tests on the device that JCUHASH_DEVICE picks. A warning from -Xcheck:jni fails them.
#
#   test.sh PATH_OF_JAVA [OPTION...]   the options are those of JUnit's console
set -euo pipefail

java=${1:?usage: test.sh PATH_OF_JAVA [OPTION...]}
cd "$(dirname "$0")"
log=$(mktemp)
trap 'rm -f "$log"' EXIT

[[ $java == *.exe ]] && separator=';' || separator=:
"$java" -Xcheck:jni --enable-native-access=ALL-UNNAMED "-Djcuhash.test.jcuda=jcuda/*" \
  -cp "./*${separator}junit/*" org.junit.platform.console.ConsoleLauncher execute \
  --scan-classpath tests.jar --fail-if-no-tests --disable-banner --disable-ansi-colors \
  --details-theme=ascii "${@:2}" 2>&1 | tee "$log"

if grep -E 'WARNING|Warning:' "$log"; then
  echo "FAILED: the JVM printed the warnings above" >&2
  exit 1
fi
