# shellcheck shell=bash
# `require GROUP...` installs the Debian packages that are missing, or names them and stops.
# It looks for the thing itself, so an MPI or a CMake from a module counts.

has() { command -v "$1" >/dev/null; }

has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -x c++ -E - &>/dev/null
}

has_libclang() {
  [ -n "${LIBCLANG_PATH:-}" ] || compgen -G '/usr/lib/llvm-*/lib/libclang.so' >/dev/null ||
    compgen -G '/usr/lib*/libclang.so*' >/dev/null
}

# Prints the missing packages of one group.
missing_packages() {
  case $1 in
    library)
      has "${CXX:-c++}" || echo g++
      has make || echo make
      has cmake || echo cmake
      has "${MPICC:-mpicc}" || echo libopenmpi-dev openmpi-bin
      has_libclang || echo libclang-dev
      ;;
    tests)
      has pkg-config || echo pkg-config
      has python3 || echo python3
      has_header gtest/gtest.h || echo libgtest-dev
      has_header boost/mpi.hpp || echo libboost-mpi-dev
      has_header eigen3/Eigen/Core || echo libeigen3-dev
      has_header armadillo || echo libarmadillo-dev
      ;;
    benchmarks)
      has gnuplot || echo gnuplot-nox
      PATH=$PATH:/usr/sbin has ip || echo iproute2
      has_header boost/mpi.hpp || echo libboost-mpi-dev
      ;;
    wheels)
      has python3-config || echo python3-dev
      python3 -m pip --version >/dev/null 2>&1 || echo python3-pip
      ;;
    namespaces)
      has ip || echo iproute2
      has pgrep || echo procps
      ;;
    valgrind)
      has valgrind || echo valgrind
      ;;
    linters)
      has clang-format || echo clang-format
      has clang-tidy || echo clang-tidy
      has shellcheck || echo shellcheck
      has jq || echo jq
      compgen -G '/usr/lib/llvm-*/lib/clang/*/include/omp.h' >/dev/null || echo libomp-dev
      ;;
    both_mpis)
      has mpicc.openmpi || echo libopenmpi-dev openmpi-bin
      has mpicc.mpich || echo libmpich-dev mpich
      ;;
  esac
}

require() {
  if ! has cargo; then
    echo "Ferry needs cargo. Install Rust from https://rustup.rs and run this again." >&2
    exit 1
  fi

  local group packages as_root=()
  read -ra packages <<<"$(for group; do missing_packages "$group"; done | xargs)"
  [ ${#packages[@]} -gt 0 ] || return 0

  if ! has apt-get; then
    echo "Install your system's form of these Debian packages: ${packages[*]}" >&2
    exit 1
  fi
  if [ "$(id -u)" -ne 0 ]; then
    if ! has sudo; then
      echo "Ask an administrator to run: apt-get install ${packages[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "Installing missing packages: ${packages[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${packages[@]}" >/dev/null
}
