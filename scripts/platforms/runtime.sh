#!/usr/bin/env bash
# Prints a folder whose `run` starts another platform's programs, and whose `java` or `java.exe` starts its JVM. The
# first call makes it under .toolchain/, from Debian's packages and conda-forge's.
set -euo pipefail
cd "$(dirname "$0")/../.."

platform=${1:?usage: runtime.sh PLATFORM}
folder=$(realpath -m ".toolchain/run-$platform")

# Unpacks the Debian packages after the architecture $1, and all that they need, into $folder/root.
unpack_debian() {
  local state=$folder/apt package link
  mkdir -p "$state"/{lists,archives}/partial "$folder/root"
  touch "$state/status"
  local apt=(apt-get -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "Dir::State=$state"
    -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o Debug::NoLocking=1)
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends "${@:2}"
  for package in "$state"/archives/*.deb; do
    dpkg -x "$package" "$folder/root"
  done
  rm -rf "$state"
  find "$folder/root" -lname '/*' | while read -r link; do
    ln -sfn "$folder/root$(readlink "$link")" "$link"
  done
}

# Makes $1 a script that runs the words after it, and then its own arguments.
write_launcher() {
  printf '#!/usr/bin/env bash\nexec %s "$@"\n' "$(printf '%q ' "${@:2}")" >"$1"
  chmod +x "$1"
}

need() {
  type -P "$1" >/dev/null || { echo "Running for $platform needs $1, from Debian's package $2" && exit 1; }
}

make_arm() {
  need qemu-aarch64 qemu-user
  unpack_debian arm64 openjdk-17-jre-headless
  write_launcher "$folder/run" qemu-aarch64 -L "$folder/root"
  # The tests start JVMs of their own, which the kernel alone could not run.
  local home=$folder/root/usr/lib/jvm/java-17-openjdk-arm64 program
  for program in "$home"/{bin/java,lib/jspawnhelper}; do
    mv "$program" "$program.arm"
    write_launcher "$program" "$folder/run" "$program.arm"
  done
  ln -s "$home/bin/java" "$folder/java"
}

make_windows() {
  need wine wine
  local java
  java=$(scripts/toolchain.sh windows-java)
  write_launcher "$folder/run" env "WINEPREFIX=$folder/wine" WINEDEBUG=-all wine
  write_launcher "$folder/java.exe" "$folder/run" "$java"
  "$folder/run" wineboot --init
  PATH=$(scripts/toolchain.sh cross) zig cc -target x86_64-windows-gnu -shared scripts/platforms/process_prng.c \
    -o "$folder/wine/drive_c/windows/system32/bcryptprimitives.dll"
}

# Neither Debian nor conda-forge has a JVM for musl. Zig links Rust's tests statically, so they need no loader.
make_musl() {
  unpack_debian amd64 musl
  write_launcher "$folder/run" env
}

if [[ ! -d $folder ]]; then
  mkdir -p "$folder"
  # A half-made folder would pass for a whole one on the next run.
  trap 'rm -rf "$folder"' EXIT
  case $platform in
    linux-aarch64) make_arm ;;
    windows-x86_64) make_windows ;;
    linux-x86_64-musl) make_musl ;;
    *) echo "Programs for $platform cannot be run here" && exit 2 ;;
  esac >&2
  trap - EXIT
fi
echo "$folder"
