#!/usr/bin/env bash
# usage: cases.sh CASE
# Uses Ferry from outside the checkout. CMakeLists.txt sets the variables in capitals.
# shellcheck disable=SC2153
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$SOURCE/tests-c/package/consumer" .
prefix=$work/moved
library=$prefix/$LIBDIR/libferry

if [ -n "$FAMILY" ]; then
  ranks=2 launch=("$BUILD/launch" 2)
else
  ranks=1 launch=()
fi

install_and_move() {
  cmake --install "$BUILD" --prefix "$work/installed" >/dev/null
  mv "$work/installed" "$prefix"
}

# Looks for a text in the output of a command, which CMake may have wrapped anywhere.
prints() {
  local text=$1 output
  shift
  if ! output=$("$@" 2>&1) || [[ $(tr -s ' \t\n' ' ' <<<"$output") != *"$text"* ]]; then
    printf '%s\n' "$output" "Expected success and '$text' from: $*" >&2
    return 1
  fi
}

fails() { ! "$@"; }

counts_ranks() { prints "Ferry $VERSION counts $ranks" "${launch[@]}" "$1"; }

configure_consumer() {
  rm -rf build
  cmake -S consumer -B build "-DCONSUMER_LANGUAGE=$1" "-DCMAKE_PREFIX_PATH=$prefix" "${@:2}"
}

consumer_runs() {
  configure_consumer "$@"
  cmake --build build --parallel 2
  counts_ranks build/with_shared
  counts_ranks build/with_static
  readelf --dynamic build/with_static >needed
  fails grep libferry needed
}

ferry_flags() { PKG_CONFIG_PATH=$prefix/$LIBDIR/pkgconfig pkg-config "$@" ferry; }

defined_symbols() { nm --defined-only --extern-only --format=just-symbols "$@" | sort; }

libraries_export_only_the_abi() {
  install_and_move
  read -ra flags <<<"$(ferry_flags --cflags)"
  cc -E -P "${flags[@]}" "$prefix/include/ferry.h" | grep -oP '\bferry_\w+(?=\()' | sort -u >declared
  defined_symbols --dynamic "$library.so" | diff declared -
  defined_symbols "$library.a" | diff declared -
  prints "soname: [libferry.so.${VERSION%%.*}]" readelf --dynamic "$library.so"
}

serial_library_needs_no_mpi() {
  install_and_move
  ldd "$library.so" >needed
  nm --dynamic "$library.so" >>needed
  fails grep -E 'libmpi| MPI_' needed
}

found_by_cmake() {
  install_and_move
  fails grep -rIF -e "$SOURCE" -e "$BUILD" -e "$work/installed" "$prefix"
  consumer_runs C "-DFERRY_WANTED=$VERSION"
  consumer_runs CXX
}

found_by_pkg_config() {
  install_and_move
  read -ra flags <<<"$(ferry_flags --cflags --libs)"
  cc -std=c11 -Wall -Wextra -Werror -pedantic consumer/sum.c "${flags[@]}" -o with_shared
  counts_ranks ./with_shared
  rm "$library".so*
  read -ra flags <<<"$(ferry_flags --cflags --libs --static)"
  cc consumer/sum.c "${flags[@]}" -o with_static
  counts_ranks ./with_static
}

newer_version_is_refused() {
  install_and_move
  prints "version: $VERSION" fails configure_consumer C -DFERRY_WANTED=99
}

other_mpi_is_refused() {
  local other=mpicc.mpich
  [ "$FAMILY" = 1 ] || other=mpicc.openmpi
  command -v $other || exit 77
  install_and_move
  prints "Use the same MPI for both" fails configure_consumer C -DMPI_C_COMPILER=$other
  prints "Use the same MPI for both" fails $other -I"$prefix/include" -c consumer/sum.c
}

cpack_tarball_runs() {
  cpack --config "$BUILD/CPackConfig.cmake" -B .
  tar -xzf ferry-"$VERSION"-*.tar.gz
  prints "Self-test: passed" "${launch[@]}" ferry-"$VERSION"-*/bin/ferry-check
}

ferry_check_explains_the_lane() {
  install_and_move
  FERRY_LANE=on prints "ranks 0 to 1: on" "${launch[@]}" "$prefix/bin/ferry-check"
  FERRY_LANE=off prints "FERRY_LANE" "${launch[@]}" "$prefix/bin/ferry-check"
  FERRY_LANE=sideways prints "sideways" fails "${launch[@]}" "$prefix/bin/ferry-check"
}

configure_ferry() { cmake -S "$SOURCE" -B build -DBUILD_TESTING=OFF "$@"; }

missing_cargo_is_named() {
  prints "https://rustup.rs" fails configure_ferry -DFERRY_MPI=OFF "-DFERRY_CARGO=$work/cargo"
}

missing_mpi_is_named() {
  prints libopenmpi-dev fails configure_ferry -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
}

missing_libclang_is_named() {
  LIBCLANG_PATH=$work prints libclang-dev fails configure_ferry "-DMPI_C_COMPILER=$BUILT_MPICC"
}

# These two cases test the build, so the code need not be optimised.
export CARGO_PROFILE_QUICK_OPT_LEVEL=0 CARGO_INCREMENTAL=0
from_source=("-DMPI_C_COMPILER=$BUILT_MPICC" -DFERRY_CARGO_PROFILE=quick)

# The environment names an MPI that does not exist. cargo must get CMake's all the same.
fetched_from_git() {
  git clone --quiet --bare "$SOURCE" ferry.git
  git -C ferry.git branch under-test HEAD
  MPI_PKG_CONFIG=absent CRAY_MPICH_DIR=/absent MPICC=false \
    consumer_runs CXX "-DFERRY_GIT=file://$work/ferry.git" "${from_source[@]}"
}

# An empty CARGO_HOME has no crates to fall back on.
source_release_builds_offline() {
  tar -xzf "$("$SOURCE/tools/dist" .)"
  CARGO_HOME=$work/cargo CARGO_NET_OFFLINE=true \
    consumer_runs C "-DFERRY_SOURCE=$work/ferry-$VERSION" "${from_source[@]}"
}

"$1"
