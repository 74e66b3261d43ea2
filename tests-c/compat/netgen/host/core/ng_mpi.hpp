// A stand-in for netgen's native MPI mode, in which each NG_MPI name is the MPI name.
#ifndef FERRY_TESTS_NETGEN_NG_MPI_HPP
#define FERRY_TESTS_NETGEN_NG_MPI_HPP
#if defined(PARALLEL)

#include <mpi.h>

namespace ngcore {
using NG_MPI_Aint = MPI_Aint;
using NG_MPI_Comm = MPI_Comm;
using NG_MPI_Datatype = MPI_Datatype;
using NG_MPI_Op = MPI_Op;
using NG_MPI_Request = MPI_Request;
}  // namespace ngcore

#define NG_MPI_ANY_SOURCE MPI_ANY_SOURCE
#define NG_MPI_ANY_TAG MPI_ANY_TAG
#define NG_MPI_CHAR MPI_CHAR
#define NG_MPI_COMM_NULL MPI_COMM_NULL
#define NG_MPI_COMM_WORLD MPI_COMM_WORLD
#define NG_MPI_CXX_DOUBLE_COMPLEX MPI_CXX_DOUBLE_COMPLEX
#define NG_MPI_C_BOOL MPI_C_BOOL
#define NG_MPI_DOUBLE MPI_DOUBLE
#define NG_MPI_FLOAT MPI_FLOAT
#define NG_MPI_INT MPI_INT
#define NG_MPI_LOR MPI_LOR
#define NG_MPI_MAX MPI_MAX
#define NG_MPI_MIN MPI_MIN
#define NG_MPI_SHORT MPI_SHORT
#define NG_MPI_STATUS_IGNORE MPI_STATUS_IGNORE
#define NG_MPI_SUM MPI_SUM
#define NG_MPI_UINT64_T MPI_UINT64_T
#define NG_MPI_Barrier MPI_Barrier
#define NG_MPI_Irecv MPI_Irecv
#define NG_MPI_Isend MPI_Isend
#define NG_MPI_Recv MPI_Recv
#define NG_MPI_Send MPI_Send
#define NG_MPI_Type_commit MPI_Type_commit
#define NG_MPI_Type_contiguous MPI_Type_contiguous
#define NG_MPI_Type_create_resized MPI_Type_create_resized
#define NG_MPI_Type_indexed MPI_Type_indexed
#define NG_MPI_Wait MPI_Wait

#endif
#endif
