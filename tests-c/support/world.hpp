// This process's place in MPI_COMM_WORLD, asked of MPI itself so that tests do not rely on Ferry.
#ifndef FERRY_TESTS_SUPPORT_WORLD_HPP
#define FERRY_TESTS_SUPPORT_WORLD_HPP

#include <ferry/detail/mpi.h>

namespace support {

inline int world_rank() {
  int rank = 0;
#if defined(FERRY_HAS_MPI)
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
  return rank;
}

inline int world_size() {
  int size = 1;
#if defined(FERRY_HAS_MPI)
  MPI_Comm_size(MPI_COMM_WORLD, &size);
#endif
  return size;
}

}  // namespace support

#endif
