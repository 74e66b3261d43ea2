// The calls of Arcane's IMpiProfiling, as X(member, MPI function, parameters, arguments).
#ifndef FERRY_TESTS_ARCANE_PROFILED_CALLS_HPP
#define FERRY_TESTS_ARCANE_PROFILED_CALLS_HPP

// clang-format off
#define PROFILED_CALLS(X) \
  X(barrier, MPI_Barrier, (MPI_Comm c), (c)) \
  X(broadcast, MPI_Bcast, (void* data, int n, MPI_Datatype t, int root, MPI_Comm c), (data, n, t, root, c)) \
  X(gather, MPI_Gather, (const void* in, int n, MPI_Datatype t, void* out, int m, MPI_Datatype u, int root, MPI_Comm c), (in, n, t, out, m, u, root, c)) \
  X(gatherVariable, MPI_Gatherv, (const void* in, int n, MPI_Datatype t, void* out, const int* m, const int* at, MPI_Datatype u, int root, MPI_Comm c), (in, n, t, out, m, at, u, root, c)) \
  X(allGather, MPI_Allgather, (const void* in, int n, MPI_Datatype t, void* out, int m, MPI_Datatype u, MPI_Comm c), (in, n, t, out, m, u, c)) \
  X(allGatherVariable, MPI_Allgatherv, (const void* in, int n, MPI_Datatype t, void* out, const int* m, const int* at, MPI_Datatype u, MPI_Comm c), (in, n, t, out, m, at, u, c)) \
  X(scatterVariable, MPI_Scatterv, (const void* in, const int* n, const int* at, MPI_Datatype t, void* out, int m, MPI_Datatype u, int root, MPI_Comm c), (in, n, at, t, out, m, u, root, c)) \
  X(allToAll, MPI_Alltoall, (const void* in, int n, MPI_Datatype t, void* out, int m, MPI_Datatype u, MPI_Comm c), (in, n, t, out, m, u, c)) \
  X(allToAllVariable, MPI_Alltoallv, (const void* in, const int* n, const int* from, MPI_Datatype t, void* out, const int* m, const int* to, MPI_Datatype u, MPI_Comm c), (in, n, from, t, out, m, to, u, c)) \
  X(reduce, MPI_Reduce, (const void* in, void* out, int n, MPI_Datatype t, MPI_Op op, int root, MPI_Comm c), (in, out, n, t, op, root, c)) \
  X(allReduce, MPI_Allreduce, (const void* in, void* out, int n, MPI_Datatype t, MPI_Op op, MPI_Comm c), (in, out, n, t, op, c)) \
  X(scan, MPI_Scan, (const void* in, void* out, int n, MPI_Datatype t, MPI_Op op, MPI_Comm c), (in, out, n, t, op, c)) \
  X(sendRecv, MPI_Sendrecv, (const void* in, int n, MPI_Datatype t, int to, int a, void* out, int m, MPI_Datatype u, int from, int b, MPI_Comm c, MPI_Status* s), (in, n, t, to, a, out, m, u, from, b, c, s)) \
  X(iSend, MPI_Isend, (const void* in, int n, MPI_Datatype t, int to, int tag, MPI_Comm c, MPI_Request* r), (in, n, t, to, tag, c, r)) \
  X(send, MPI_Send, (const void* in, int n, MPI_Datatype t, int to, int tag, MPI_Comm c), (in, n, t, to, tag, c)) \
  X(iRecv, MPI_Irecv, (void* out, int n, MPI_Datatype t, int from, int tag, MPI_Comm c, MPI_Request* r), (out, n, t, from, tag, c, r)) \
  X(recv, MPI_Recv, (void* out, int n, MPI_Datatype t, int from, int tag, MPI_Comm c, MPI_Status* s), (out, n, t, from, tag, c, s)) \
  X(test, MPI_Test, (MPI_Request* r, int* flag, MPI_Status* s), (r, flag, s)) \
  X(probe, MPI_Probe, (int from, int tag, MPI_Comm c, MPI_Status* s), (from, tag, c, s)) \
  X(getCount, MPI_Get_count, (const MPI_Status* s, MPI_Datatype t, int* n), (s, t, n)) \
  X(wait, MPI_Wait, (MPI_Request* r, MPI_Status* s), (r, s)) \
  X(waitAll, MPI_Waitall, (int n, MPI_Request* r, MPI_Status* s), (n, r, s)) \
  X(testSome, MPI_Testsome, (int n, MPI_Request* r, int* m, int* at, MPI_Status* s), (n, r, m, at, s)) \
  X(waitSome, MPI_Waitsome, (int n, MPI_Request* r, int* m, int* at, MPI_Status* s), (n, r, m, at, s))
// clang-format on

#endif
