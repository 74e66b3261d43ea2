#!/usr/bin/env bash
# usage: build-and-run.sh BUILD_FOLDER LIBDIR
# Installs Ferry into a temporary folder, builds ring.c with pkg-config alone, and runs it.
set -euo pipefail

build=$1 libdir=$2
prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT

cmake --install "$build" --prefix "$prefix" >/dev/null
read -ra flags <<<"$(PKG_CONFIG_PATH=$prefix/$libdir/pkgconfig pkg-config --cflags --libs ferry)"
cc -std=c11 "$(dirname "$0")/ring.c" "${flags[@]}" -o "$prefix/ring"
"$build/launch" 3 "$prefix/ring"
