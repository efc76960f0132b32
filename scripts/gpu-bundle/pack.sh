#!/usr/bin/env bash
# Packs build/gpu-bundle.tar.xz, once `make gpu-bundle` has built the library, the jars and the benchmarks. It unpacks to
# gpu-bundle/, which build/gpu-bundle/ mirrors.
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly BUNDLE=build/gpu-bundle
readonly JVM_ARCHIVE=build/gpu-bundle-jvm.tar.xz
readonly JVM_RECIPE=build/gpu-bundle-jvm.recipe
# A tar archive ends with two empty blocks of 512 bytes.
readonly TAR_TRAILER_BYTES=1024

# Copies each test executable to rust/<crate's folder>/<test's name>.
stage_rust_tests() {
  local pattern='"manifest_path":"[^"]*/([^/"]+)/Cargo.toml".*"profile":\{[^}]*"test":true.*"executable":"([^"]+)"'
  local messages message executable
  messages=$(scripts/cargo.sh test --workspace --no-run --message-format=json-render-diagnostics)
  while read -r message; do
    [[ $message =~ $pattern ]] || continue
    executable=${BASH_REMATCH[2]}
    # The benchmarks' tests need a C++ compiler, and no GPU.
    [[ $executable != */jcuhash_bench-* ]] || continue
    install -D --strip "$executable" "$BUNDLE/rust/${BASH_REMATCH[1]}/$(basename "${executable%-*}")"
  done <<<"$messages"
}

# The JVM is most of the bundle and seldom changes, so it is linked and compressed once. Its archive lacks the trailer,
# so that the rest of the bundle can follow it as a second xz stream.
link_jvm() {
  local modules recipe java jlink=jlink
  # A recent JVM can also run the tests of arenas and virtual threads.
  java=$(scripts/toolchain.sh recent-java)
  [[ -z $java ]] || jlink=$(dirname "$java")/jlink
  modules=$(paste -s -d , "$BUNDLE/java/modules")
  recipe="$("$jlink" --version) $modules"
  [[ -d $BUNDLE/jvm && -f $JVM_ARCHIVE && -f $JVM_RECIPE && $(<"$JVM_RECIPE") == "$recipe" ]] && return
  rm -rf "$BUNDLE/jvm" "$JVM_RECIPE"
  "$jlink" --add-modules "$modules" --strip-debug --no-header-files --no-man-pages --output "$BUNDLE/jvm"
  tar -c --blocking-factor 1 -C build gpu-bundle/jvm | head -c -$TAR_TRAILER_BYTES | xz -T0 -3 >"$JVM_ARCHIVE"
  echo "$recipe" >"$JVM_RECIPE"
}

rm -rf "${BUNDLE:?}"/{rust,c-test,bench,include,lib}
stage_rust_tests
link_jvm
cp -r build/bench build/c-test include scripts/{gpu-bundle/run,steps}.sh "$BUNDLE/"
install --strip target/debug/examples/paths "$BUNDLE/bench/"
mkdir "$BUNDLE/lib"
ln "$BUNDLE/bench/libjcuhash.so" "$BUNDLE/lib/"

{
  cat "$JVM_ARCHIVE"
  # One stream with a long memory, since many of the programs embed the same kernels.
  tar -c --exclude gpu-bundle/jvm -C build gpu-bundle | xz -T1 --lzma2=preset=1,dict=96MiB
} >"$BUNDLE.tar.xz"
du -h "$BUNDLE.tar.xz"
