#!/usr/bin/env bash
# Tests the last commit as a user gets it: clones it, installs it into a scratch Maven repository, checks the library
# in the jar, and builds and runs each project of consumers/ outside any checkout.
set -euo pipefail
shopt -s nullglob

readonly JDK_VERSIONS=(17 25)
readonly MACHINE_CODE="70 75 80 87 90 100 120"
readonly PTX=70
readonly GRADLE_JARS=build/install/consumer/lib

root=$(cd "$(dirname "$0")/.." && pwd)
url=file://$root
# Keeps the compiled third-party crates between runs. A new clone has new files, so our own are always rebuilt.
cargo_cache=$root/target/consumers
# The kernels are cached by their contents, so this checkout's `make install` can share them.
export JCUHASH_KERNEL_CACHE=${JCUHASH_KERNEL_CACHE:-$root/target/kernels}

fail() {
  echo "FAILED: $1" >&2
  exit 1
}

# Runs a command, whose whole output must match the pattern $2. That rules out warnings too.
expect() {
  local title=$1 pattern=$2 output
  shift 2
  output=$("$@" 2>&1) && [[ $output =~ ^$pattern$ ]] || fail "$title: $output"
  echo "ok: $title"
}

# Prints the home of a JDK of version $1, if one is in the usual places.
find_jdk() {
  local home
  for home in "${JAVA_HOME:-}" "$(dirname "$(realpath "$(type -P javac)")")/.." /usr/lib/jvm/* /usr/java/* /opt/java/* \
    /opt/jdk* ~/.jdks/* ~/.sdkman/candidates/java/*; do
    if [[ -x $home/bin/javac ]] && grep -qs "^JAVA_VERSION=\"$1[.\"]" "$home/release"; then
      realpath "$home"
      return
    fi
  done
}

# Prints a secret key that is good for nothing else, or nothing if there is no gpg.
new_key() {
  type -P gpg >/dev/null || return 0
  install -d -m 700 "$GNUPGHOME"
  gpg --batch --quiet --passphrase '' --quick-generate-key one@example.org rsa2048 sign 2>/dev/null
  gpg --batch --quiet --armor --export-secret-keys
  gpgconf --kill gpg-agent
}

install_clone() {
  git clone --quiet -c advice.detachedHead=false "$url" "$clone"
  mkdir -p "$root/.toolchain" "$cargo_cache"
  ln -s "$root/.toolchain" "$clone/.toolchain"
  ln -s "$cargo_cache" "$clone/target"
  ORG_GRADLE_PROJECT_projectUrl=https://example.org/home ORG_GRADLE_PROJECT_scmUrl=https://example.org/code.git \
    ORG_GRADLE_PROJECT_developers='One <one@example.org>; Two <two@example.org>' ORG_GRADLE_PROJECT_signingKey=$(new_key) \
    make -C "$clone" install dist PLATFORMS= GRADLE_FLAGS="--no-daemon --quiet -Dmaven.repo.local=$repository"
  # The consumers get nothing else.
  mv "$clone/build/dist" "$clone/consumers" "$clone/samples" "$scratch/"
  rm -rf "$clone"
}

# Prints the architectures that `cuobjdump $1` lists in the fatbin $2.
architectures() {
  "$cuobjdump" "$1" "$2" | grep -oP 'sm_\K\d+' | sort -nu | paste -s -d ' '
}

# What Maven Central asks of each artifact.
check_published() {
  local artifact stem file part
  [[ -d $GNUPGHOME ]] || echo "skipped: the signatures, since there is no gpg"
  for artifact in jcuhash jcuhash-arrow jcuhash-graph jcuhash-jcudpp jcuhash-runtime jcuhash-spark; do
    stem=$(echo "$scratch/dist/maven/org/jcuhash/$artifact"/*/*.pom)
    stem=${stem%.pom}
    for file in "$stem"{.pom,.jar,-sources.jar,-javadoc.jar}; do
      [[ -f $file.md5 && -f $file.sha1 ]] || fail "$artifact lacks $file or its checksums"
      [[ ! -d $GNUPGHOME ]] || gpg --batch --no-autostart --verify "$file.asc" "$file" 2>/dev/null || fail "$file is not signed"
    done
    for part in '<description>' '<license>' example.org/home two@example.org scm:git:https://example.org/code.git; do
      grep -qF "$part" "$stem.pom" || fail "the POM of $artifact lacks $part"
    done
  done
  echo "ok: the published files"
}

# A shade plugin rewrites any string constant that starts as a moved package does. Only a class's name, which has slashes,
# should change.
check_text_survives_shading() {
  local jar classes listing
  for jar in "$scratch"/dist/*.jar; do
    mapfile -t classes < <(unzip -Z1 "$jar" '*.class' -x module-info.class 2>/dev/null | sed 's/\.class$//')
    listing=$(javap -v -p -cp "$jar" "${classes[@]}")
    ! grep -E '= String +#[0-9]+ +// (jcuhash|jcuda)([^/]|$)' <<<"$listing" || fail "$jar needs Unshaded.text for the text above"
  done
  echo "ok: the text in the jars survives shading"
}

check_installed_library() {
  local part jar library=$scratch/libjcuhash.so fatbin=$scratch/kernels.fatbin
  jar=$(echo "$repository"/org/jcuhash/jcuhash/*/jcuhash-*[0-9].jar)
  [[ $(unzip -p "$jar" META-INF/THIRD-PARTY-NOTICES.txt) == *$'\ncudarc '*'Permission is hereby granted'* ]] ||
    fail "the jar lacks the notices of its crates"
  for part in libjcuhash.so.before kernels.fatbin libjcuhash.so.after; do
    unzip -p "$jar" "*/$part"
  done >"$library"
  cmp "$library" "$scratch/dist/libjcuhash.so"
  "$root/scripts/check-release-library.sh" "$library"

  # The fatbins, of the tables and of the graphs, are plain data in the library. A header is a magic number, version 1,
  # and its own length of 16 bytes, then the length of the rest.
  local starts start length
  mapfile -t starts < <(LC_ALL=C grep -obUaP '\x50\xED\x55\xBA\x01\x00\x10\x00' "$library" | cut -d : -f 1)
  ((${#starts[@]} == 2)) || fail "the library has ${#starts[@]} fatbins"
  for start in "${starts[@]}"; do
    length=$(od -A n -t u8 -j $((start + 8)) -N 8 "$library")
    dd if="$library" of="$fatbin" iflag=skip_bytes,count_bytes skip="$start" count=$((16 + length)) status=none
    expect "machine code for $MACHINE_CODE" "$MACHINE_CODE" architectures --list-elf "$fatbin"
    expect "PTX for $PTX" "$PTX" architectures --list-ptx "$fatbin"
  done
}

# Copies the Java consumer $1 to a new folder for JDK $2, adds the sample $3, and goes there.
enter_java_consumer() {
  cp -r "$scratch/consumers/$1" "$scratch/$1-$2"
  cd "$scratch/$1-$2"
  install -D -t src/main/java "$scratch/samples/$3.java"
}

# Leaves the consumer in consumer.jar, and what it depends on in $GRADLE_JARS.
build_with_gradle() {
  "$gradle" --no-daemon --quiet "-Dmaven.repo.local=$repository" installDist
  mv "$GRADLE_JARS/consumer.jar" .
}

# Runs a sample from the classes in $2, with the jars in the folder $3, of which it needs the module $4. The rest is
# its name and arguments.
run_sample() {
  local java=$JAVA_HOME/bin/java passed=$'Device: [^\n]+\n(Graph: [^\n]+\nIndependent set: [^\n]+\n)?PASSED'
  expect "$1, class path" "$passed" "$java" --enable-native-access=ALL-UNNAMED -cp "$2:$3/*" "${@:5}"
  expect "$1, module path" "$passed" "$java" --enable-native-access=jcuhash -p "$3" --add-modules "$4" -cp "$2" "${@:5}"
}

test_java_consumers() (
  JAVA_HOME=$(find_jdk "$1")
  if [[ -z $JAVA_HOME ]]; then
    echo "skipped: the Java consumers on JDK $1, since there is none"
    return
  fi
  export JAVA_HOME
  # The JVM announces these.
  unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS

  enter_java_consumer gradle "$1" JCudppHashSample
  build_with_gradle
  run_sample "Gradle on JDK $1" consumer.jar "$GRADLE_JARS" jcuda.jcudpp JCudppHashSample

  enter_java_consumer graph "$1" IndependentSet
  build_with_gradle
  run_sample "Graphs on JDK $1" consumer.jar "$GRADLE_JARS" jcuhash.graph IndependentSet ring.txt

  # From JDK 24 on, the JVM warns that Arrow uses sun.misc.Unsafe.
  enter_java_consumer arrow "$1" arrow/SalesByCountry
  "$gradle" --no-daemon --quiet "-Dmaven.repo.local=$repository" installDist
  expect "Arrow on JDK $1" $'Device: [^\n]+\n(WARNING: [^\n]+\n)*country .*\nItaly +\\| 412500 .*\\(3 rows\\)' \
    build/install/consumer/bin/consumer

  if [[ -z $maven ]]; then
    echo "skipped: the Maven consumer, since there is no mvn"
    return
  fi
  enter_java_consumer maven "$1" JCudppHashSample
  "$maven" --batch-mode --quiet "-Dmaven.repo.local=$repository" compile dependency:copy-dependencies
  run_sample "Maven on JDK $1" target/classes target/dependency jcuda.jcudpp JCudppHashSample

  local java=("$JAVA_HOME/bin/java" --enable-native-access=ALL-UNNAMED -cp target/consumer-1.jar)
  "$maven" --batch-mode --quiet "-Dmaven.repo.local=$repository" -Pshaded package
  unzip -l target/consumer-1.jar 'example/shaded/jcuhash/Device*' >/dev/null || fail "the shaded jar is not relocated"
  expect "Shaded on JDK $1" $'Device: [^\n]+\nPASSED' "${java[@]}" JCudppHashSample
  [[ $("${java[@]}" -Djcuhash.device=abacus JCudppHashSample 2>&1) == *'unknown device "abacus"'* ]] ||
    fail "the shaded jar ignores the property jcuhash.device"
)

test_c_consumer() {
  make --silent -C "$scratch/consumers/c" JCUHASH="$scratch/dist"
  expect C PASSED env JCUHASH_DEVICE=cpu "$scratch/consumers/c/main"
}

test_rust_consumer() (
  cd "$scratch/consumers/rust"
  sed -i "s|file:///path/to/jcuhash|$url|" Cargo.toml
  env -u JCUHASH_NVCC cargo build --quiet --target-dir "$cargo_cache/rust"
  expect Rust PASSED "$cargo_cache/rust/debug/consumer"
)

if [[ -z ${JCUHASH_NVCC:-$("$root/scripts/toolchain.sh" nvcc)} ]]; then
  echo "skipped: the consumers, since 'make install' needs nvcc"
  exit 0
fi
cuobjdump=$("$root/scripts/toolchain.sh" cuobjdump)
gradle=$("$root/scripts/toolchain.sh" gradle)
maven=$("$root/scripts/toolchain.sh" maven)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
clone=$scratch/clone
repository=$scratch/repository
export GNUPGHOME=$scratch/gnupg

install_clone
check_published
check_text_survives_shading
check_installed_library
for version in "${JDK_VERSIONS[@]}"; do
  test_java_consumers "$version"
done
test_c_consumer
test_rust_consumer
