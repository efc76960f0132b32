#!/usr/bin/env bash
# Cross-builds the library for each platform named, and leaves build/platforms/ with a folder for each and no other.
set -euo pipefail
cd "$(dirname "$0")/../.."

rm -rf build/platforms
mkdir -p build/platforms
for platform; do
  folder=build/platforms/$platform
  # Cargo's last message about a file is about the library.
  library=$(scripts/platforms/cargo.sh "$platform" zigbuild --release -p jcuhash-bridge \
    --message-format=json-render-diagnostics | grep -oP '"\K[^"]*/release/(lib)?jcuhash\.(so|dll|dylib)(?=")' | tail -n 1)
  install -D -t "$folder" "$library"
  case $platform in
    linux-*-musl) ;;
    linux-*) scripts/check-release-library.sh "$library" ;;
    # Zig links its start-up code in.
    windows-*) cp .toolchain/zig/ziglang/lib/libc/mingw/COPYING "$folder/NOTICE-mingw-w64.txt" ;;
  esac
done
