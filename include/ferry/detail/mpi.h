/* Includes the caller's MPI, and stops the compile if Ferry was built with the other family. */
#ifndef FERRY_DETAIL_MPI_H
#define FERRY_DETAIL_MPI_H

#include <ferry/config.h>

#if defined(FERRY_HAS_MPI)
#include <mpi.h>

/* Open MPI's handles are pointers; MPICH and its relatives use integers. */
#if defined(OPEN_MPI)
#define FERRY_MPI_FAMILY 1u
#else
#define FERRY_MPI_FAMILY 2u
#endif

#if FERRY_BUILT_MPI_FAMILY == 1 && FERRY_MPI_FAMILY != 1
#error "Ferry was built with Open MPI, but this mpi.h is of another MPI. Use the same MPI for both."
#elif FERRY_BUILT_MPI_FAMILY == 2 && FERRY_MPI_FAMILY != 2
#error "Ferry was built with an MPICH, but this mpi.h is Open MPI's. Use the same MPI for both."
#endif
#endif

#endif
