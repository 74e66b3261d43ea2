// Collectives on one value a rank, as the C++ API is most often used.
#include "operations/common.hpp"

namespace bench {
namespace {

constexpr ferry_op kSum = ferry::detail::builtin_op(FERRY_SUM);

void value_for_each_rank(Job& job) {
  job.use_buffers(1, 1);
  job.use_parts(0, job.size);
}

double& in(const Job& job) { return *static_cast<double*>(job.in); }
double& out(const Job& job) { return *static_cast<double*>(job.out); }

double* all(Job& job) {
  job.received.resize(job.size);
  return job.received.data();
}

double* all_at_root(Job& job) { return job.is_root() ? all(job) : nullptr; }

Operation on_values(std::string_view name, Step mpi, Step c, Step cpp) {
  return {name, Group::kCollective, kOneValue, value_for_each_rank, mpi, c, cpp};
}

}  // namespace

Operations value_operations() {
  return {
      on_values(
          "broadcast_value", [](Job& j) { MPI_Bcast(j.in_or_out(), 1, MPI_DOUBLE, j.root, j.mpi); },
          [](Job& j) { must(ferry_broadcast(j.comm, j.in_or_out(), 1, j.type, j.root)); },
          [](Job& j) { j.cpp.broadcast(*static_cast<double*>(j.in_or_out()), j.root); }),
      on_values(
          "all_reduce_value",
          [](Job& j) { MPI_Allreduce(j.in, j.out, 1, MPI_DOUBLE, MPI_SUM, j.mpi); },
          [](Job& j) { must(ferry_all_reduce(j.comm, j.in, j.out, 1, j.type, kSum)); },
          [](Job& j) { out(j) = j.cpp.all_reduce(in(j)); }),
      on_values(
          "exclusive_scan_value",
          [](Job& j) { MPI_Exscan(j.in, j.out, 1, MPI_DOUBLE, MPI_SUM, j.mpi); },
          [](Job& j) { must(ferry_exclusive_scan(j.comm, j.in, j.out, 1, j.type, kSum)); },
          [](Job& j) { out(j) = j.cpp.exclusive_scan(in(j)); }),
      on_values(
          "gather_value",
          [](Job& j) {
            MPI_Gather(j.in, 1, MPI_DOUBLE, all_at_root(j), 1, MPI_DOUBLE, j.root, j.mpi);
          },
          [](Job& j) { must(ferry_gather(j.comm, j.in, all_at_root(j), 1, j.type, j.root)); },
          [](Job& j) { j.cpp.gather(in(j), j.received, j.root); }),
      on_values(
          "scatter_value",
          [](Job& j) {
            MPI_Scatter(j.items.data(), 1, MPI_DOUBLE, j.out, 1, MPI_DOUBLE, j.root, j.mpi);
          },
          [](Job& j) { must(ferry_scatter(j.comm, j.items.data(), j.out, 1, j.type, j.root)); },
          [](Job& j) { out(j) = j.cpp.scatter(j.items, j.root); }),
      on_values(
          "all_gather_value",
          [](Job& j) { MPI_Allgather(j.in, 1, MPI_DOUBLE, all(j), 1, MPI_DOUBLE, j.mpi); },
          [](Job& j) { must(ferry_all_gather(j.comm, j.in, all(j), 1, j.type)); },
          [](Job& j) { j.cpp.all_gather(in(j), j.received); }),
      on_values(
          "all_to_all_value",
          [](Job& j) { MPI_Alltoall(j.items.data(), 1, MPI_DOUBLE, all(j), 1, MPI_DOUBLE, j.mpi); },
          [](Job& j) { must(ferry_all_to_all(j.comm, j.items.data(), all(j), 1, j.type)); },
          [](Job& j) { j.cpp.all_to_all(j.items, j.received); }),
  };
}

}  // namespace bench
