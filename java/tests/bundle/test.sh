#!/usr/bin/env bash
# Runs the Java tests on the device that JCUHASH_DEVICE picks. A warning from -Xcheck:jni fails them.
set -euo pipefail

java=${1:?usage: test.sh PATH_OF_JAVA}
here=$(cd "$(dirname "$0")" && pwd)
log=$(mktemp)
trap 'rm -f "$log"' EXIT

"$java" -Xcheck:jni --enable-native-access=ALL-UNNAMED "-Djcuhash.test.jcuda=$here/jcuda/*" \
  -cp "$here/*:$here/junit/*" org.junit.platform.console.ConsoleLauncher execute \
  --scan-classpath "$here/tests.jar" --fail-if-no-tests --disable-banner --disable-ansi-colors \
  --details-theme=ascii 2>&1 | tee "$log"

if grep -E 'WARNING|Warning:' "$log"; then
  echo "FAILED: the JVM printed the warnings above" >&2
  exit 1
fi
