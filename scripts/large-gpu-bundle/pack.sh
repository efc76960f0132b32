#!/usr/bin/env bash
# Packs build/large-gpu-bundle.tar.xz, once `make large-gpu-bundle` has gathered the jars in build/large-gpu-bundle/.
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly BUNDLE=build/large-gpu-bundle
readonly JVM_MODULES=java.se,jdk.charsets,jdk.incubator.vector,jdk.management,jdk.net,jdk.security.auth,jdk.unsupported,jdk.zipfs

rm -rf "${BUNDLE:?}"/{jvm,work}
jlink --add-modules $JVM_MODULES --strip-debug --no-header-files --no-man-pages --output "$BUNDLE/jvm"
cp -r gradle/spark-cluster scripts/{large-gpu-bundle/run,steps}.sh "$BUNDLE/"
tar -c -C build large-gpu-bundle | xz -T0 -3 >"$BUNDLE.tar.xz"
du -h "$BUNDLE.tar.xz"
