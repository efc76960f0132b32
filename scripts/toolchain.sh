#!/usr/bin/env bash
# Prints the path of a build tool, and first installs it under .toolchain/ if the machine has no fitting one.
#
#   toolchain.sh nvcc            prints nothing where there is none to be had
#   toolchain.sh gradle          the Gradle wrapper is the last resort
#   toolchain.sh release-linker  a gcc that links against glibc 2.28; the machine's cc is the last resort
#   toolchain.sh cuobjdump       it comes with nvcc
#   toolchain.sh maven           prints nothing where there is none to be had
#   toolchain.sh recent-java     likewise; a JDK with arenas and virtual threads, for the tests of those
#   toolchain.sh linters         the folder of clang-format, shfmt, shellcheck, ruff and mypy
#   toolchain.sh matplotlib      a Python that has it, for the charts
#   toolchain.sh spark           the home of a Spark, for the samples in Scala and Python
#   toolchain.sh cuco            the folder of the cuCollections headers, for the benchmark
set -euo pipefail

# The last nvcc that compiles for sm_70, and whose machine code every 12.x and 13.x driver takes.
readonly CUDA_VERSION=12.9
readonly GRADLE_VERSION=9.3.1
readonly RECENT_JAVA_VERSION=25
# Pinned, because other versions lay out the same code differently, or find other faults.
readonly LINTERS=(clang-format=22 go-shfmt=3.13 shellcheck=0.11 ruff=0.16 mypy=2.3)
# This wheel holds the cuCollections headers and the CCCL that they need; later ones do not.
readonly CUDF_WHEEL=libcudf-cu13==25.12.0

root=$(cd "$(dirname "$0")/.." && pwd)
toolchain=$(realpath -m "$root/.toolchain")
conda=$(type -P micromamba mamba conda | head -n 1 || true)

# Creates .toolchain/$1 from the conda-forge packages that follow, unless it exists or no installer does.
install_environment() {
  local prefix=$toolchain/$1
  shift
  [[ ! -d $prefix && -n $conda ]] || return 0
  echo "Installing $* into $prefix" >&2
  # A half-made environment would pass for a whole one on the next run.
  trap 'rm -rf "$prefix"; exit 1' INT TERM
  if ! "$conda" create -y -p "$prefix" -c conda-forge "$@" >&2; then
    rm -rf "$prefix"
    exit 1
  fi
  trap - INT TERM
}

install_cuda() {
  install_environment cuda "cuda-nvcc=$CUDA_VERSION" sysroot_linux-64=2.28 "cuda-cuobjdump=$CUDA_VERSION"
}

install_cuco() {
  mkdir -p "$toolchain"
  download=$(mktemp -d "$toolchain/download.XXXXXX")
  trap 'rm -rf "$download"' EXIT
  python3 -m pip download --no-deps --only-binary=:all: --dest "$download" "$CUDF_WHEEL" >&2
  unzip -q "$download"/*.whl 'libcudf/include/cuco/*' 'libcudf/include/rapids/*' -d "$download"
  mv "$download/libcudf/include" "$toolchain/cuco"
}

# mypy needs the packages that the scripts import, so one environment holds both.
install_linters() {
  install_environment linters "${LINTERS[@]}" python=3.11 "matplotlib-base>=3.7"
}

# Whether the machine has the program $1, and its --version matches $2.
machine_has() {
  [[ $("$1" --version 2>/dev/null) == *"$2"* ]]
}

case ${1:-} in
  nvcc)
    machine_has nvcc "release $CUDA_VERSION," || install_cuda
    type -P "$toolchain/cuda/bin/nvcc" nvcc | head -n 1 || true
    ;;
  gradle)
    if machine_has gradle "Gradle ${GRADLE_VERSION%%.*}."; then
      type -P gradle
    else
      install_environment gradle "gradle=$GRADLE_VERSION" --no-deps
      type -P "$toolchain/gradle/bin/gradle" || echo "$root/gradlew"
    fi
    ;;
  release-linker)
    install_cuda
    type -P "$toolchain/cuda/bin/$(uname -m)-conda-linux-gnu-gcc" || type -P cc
    ;;
  cuobjdump)
    type -P cuobjdump || { install_cuda && type -P "$toolchain/cuda/bin/cuobjdump"; } ||
      { echo "There is no cuobjdump, and no micromamba, mamba or conda to install it" >&2 && exit 1; }
    ;;
  linters)
    install_linters
    echo "$toolchain/linters/bin"
    ;;
  maven)
    type -P mvn || { install_environment maven maven --no-deps && type -P "$toolchain/maven/bin/mvn"; } || true
    ;;
  recent-java)
    for java in java /usr/lib/jvm/*/bin/java; do
      machine_has "$java" " $RECENT_JAVA_VERSION." && realpath "$(type -P "$java")" && exit
    done
    install_environment java "openjdk=$RECENT_JAVA_VERSION"
    type -P "$toolchain/java/lib/jvm/bin/java" || true
    ;;
  cuco)
    [[ -d $toolchain/cuco ]] || install_cuco
    echo "$toolchain/cuco"
    ;;
  spark)
    version=$(sed -n 's/^spark = "\(.*\)"/\1/p' "$root/gradle/libs.versions.toml")
    [[ -d $toolchain/spark-$version ]] || python3 -m pip install --target "$toolchain/spark-$version" "pyspark==$version" >&2
    echo "$toolchain/spark-$version/pyspark"
    ;;
  matplotlib)
    install_linters
    type -P "$toolchain/linters/bin/python" || type -P python3
    ;;
  *)
    echo "usage: $0 nvcc | gradle | release-linker | cuobjdump | maven | recent-java | linters | matplotlib | spark | cuco" >&2
    exit 2
    ;;
esac
