// Collectives whose sizes every rank knows, blocking and not.
#include <algorithm>
#include <cstring>

#include "operations/common.hpp"

namespace bench {
namespace {

constexpr ferry_op kSum = ferry::detail::builtin_op(FERRY_SUM);
constexpr ferry_op kMax = ferry::detail::builtin_op(FERRY_MAX);

int uneven(int count, int rank) { return count - rank % 2 * (count / 4); }
int own_count(const Job& job) { return uneven(job.count, job.rank); }

/// `kIn` and `kOut` say which buffers hold a block for each rank.
template <bool kIn, bool kOut>
void blocks(Job& job) {
  job.use_buffers(kIn ? all_blocks(job) : job.count, kOut ? all_blocks(job) : job.count);
  job.sent.assign(job.size, uneven, job.count);
  job.arriving.assign(
      job.size, [](int count, int /*rank*/) { return count; }, own_count(job));
}

/// Calls a blocking collective.
struct Blocking {
  template <auto kCall, auto kStart, class... Arguments>
  static void mpi(const Job& job, Arguments... arguments) {
    kCall(arguments..., job.mpi);
  }
  template <auto kCall, auto kStart, class... Arguments>
  static void c(const Job& job, Arguments... arguments) {
    must(kCall(job.comm, arguments...));
  }
  /// Off the lane, ranks must agree whether any count exceeds `int`. MPI's side pays for that too.
  static void agree_on_counts(const Job& job) {
    if (!job.collectives_on_lane) {
      int large = 0;
      MPI_Allreduce(MPI_IN_PLACE, &large, 1, MPI_INT, MPI_MAX, job.mpi);
    }
  }
};

/// Starts a non-blocking collective, and waits for it.
struct Started {
  template <auto kCall, auto kStart, class... Arguments>
  static void mpi(const Job& job, Arguments... arguments) {
    MPI_Request request = MPI_REQUEST_NULL;
    kStart(arguments..., job.mpi, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  template <auto kCall, auto kStart, class... Arguments>
  static void c(const Job& job, Arguments... arguments) {
    MPI_Request request = MPI_REQUEST_NULL;
    must(kStart(job.comm, arguments..., &request));
    must(ferry_wait(job.comm, &request, nullptr));
  }
  static void agree_on_counts(const Job& /*job*/) {}
};

template <class Form>
struct Mpi {
  template <auto kCall, auto kStart, class... Arguments>
  static void call(const Job& job, Arguments... arguments) {
    Form::template mpi<kCall, kStart>(job, arguments...);
  }
  static void barrier(Job& j) { call<MPI_Barrier, MPI_Ibarrier>(j); }
  static void broadcast(Job& j) {
    call<MPI_Bcast, MPI_Ibcast>(j, j.in_or_out(), j.count, j.datatype, j.root);
  }
  static void reduce(Job& j) {
    call<MPI_Reduce, MPI_Ireduce>(j, j.in, j.out, j.count, j.datatype, MPI_SUM, j.root);
  }
  static void all_reduce(Job& j) {
    call<MPI_Allreduce, MPI_Iallreduce>(j, j.in, j.out, j.count, j.datatype, MPI_SUM);
  }
  static void scan(Job& j) {
    call<MPI_Scan, MPI_Iscan>(j, j.in, j.out, j.count, j.datatype, MPI_SUM);
  }
  static void exclusive_scan(Job& j) {
    call<MPI_Exscan, MPI_Iexscan>(j, j.in, j.out, j.count, j.datatype, MPI_SUM);
  }
  static void gather(Job& j) {
    call<MPI_Gather, MPI_Igather>(j, j.in, j.count, j.datatype, j.out, j.count, j.datatype, j.root);
  }
  static void scatter(Job& j) {
    call<MPI_Scatter, MPI_Iscatter>(j, j.in, j.count, j.datatype, j.out, j.count, j.datatype,
                                    j.root);
  }
  static void all_gather(Job& j) {
    call<MPI_Allgather, MPI_Iallgather>(j, j.in, j.count, j.datatype, j.out, j.count, j.datatype);
  }
  static void all_to_all(Job& j) {
    call<MPI_Alltoall, MPI_Ialltoall>(j, j.in, j.count, j.datatype, j.out, j.count, j.datatype);
  }
  static void gather_v(Job& j) {
    Form::agree_on_counts(j);
    call<MPI_Gatherv, MPI_Igatherv>(j, j.in, own_count(j), j.datatype, j.out, j.sent.counts.data(),
                                    j.sent.offsets.data(), j.datatype, j.root);
  }
  static void scatter_v(Job& j) {
    Form::agree_on_counts(j);
    call<MPI_Scatterv, MPI_Iscatterv>(j, j.in, j.sent.counts.data(), j.sent.offsets.data(),
                                      j.datatype, j.out, own_count(j), j.datatype, j.root);
  }
  static void all_gather_v(Job& j) {
    Form::agree_on_counts(j);
    call<MPI_Allgatherv, MPI_Iallgatherv>(j, j.in, own_count(j), j.datatype, j.out,
                                          j.sent.counts.data(), j.sent.offsets.data(), j.datatype);
  }
  static void all_to_all_v(Job& j) {
    Form::agree_on_counts(j);
    call<MPI_Alltoallv, MPI_Ialltoallv>(j, j.in, j.sent.counts.data(), j.sent.offsets.data(),
                                        j.datatype, j.out, j.arriving.counts.data(),
                                        j.arriving.offsets.data(), j.datatype);
  }
};

template <class Form>
struct C {
  template <auto kCall, auto kStart, class... Arguments>
  static void call(const Job& job, Arguments... arguments) {
    Form::template c<kCall, kStart>(job, arguments...);
  }
  static void barrier(Job& j) { call<ferry_barrier, ferry_start_barrier>(j); }
  static void broadcast(Job& j) {
    call<ferry_broadcast, ferry_start_broadcast>(j, j.in_or_out(), j.count, j.type, j.root);
  }
  static void reduce(Job& j) {
    call<ferry_reduce, ferry_start_reduce>(j, j.in, j.out, j.count, j.type, kSum, j.root);
  }
  static void all_reduce(Job& j) {
    call<ferry_all_reduce, ferry_start_all_reduce>(j, j.in, j.out, j.count, j.type, kSum);
  }
  static void scan(Job& j) {
    call<ferry_scan, ferry_start_scan>(j, j.in, j.out, j.count, j.type, kSum);
  }
  static void exclusive_scan(Job& j) {
    call<ferry_exclusive_scan, ferry_start_exclusive_scan>(j, j.in, j.out, j.count, j.type, kSum);
  }
  static void gather(Job& j) {
    call<ferry_gather, ferry_start_gather>(j, j.in, j.out, j.count, j.type, j.root);
  }
  static void scatter(Job& j) {
    call<ferry_scatter, ferry_start_scatter>(j, j.in, j.out, j.count, j.type, j.root);
  }
  static void all_gather(Job& j) {
    call<ferry_all_gather, ferry_start_all_gather>(j, j.in, j.out, j.count, j.type);
  }
  static void all_to_all(Job& j) {
    call<ferry_all_to_all, ferry_start_all_to_all>(j, j.in, j.out, j.count, j.type);
  }
  static void gather_v(Job& j) {
    call<ferry_gather_v, ferry_start_gather_v>(j, j.in, own_count(j), j.out,
                                               j.sent.wide_counts.data(),
                                               j.sent.wide_offsets.data(), j.type, j.root);
  }
  static void scatter_v(Job& j) {
    call<ferry_scatter_v, ferry_start_scatter_v>(j, j.in, j.sent.wide_counts.data(),
                                                 j.sent.wide_offsets.data(), j.out, own_count(j),
                                                 j.type, j.root);
  }
  static void all_gather_v(Job& j) {
    call<ferry_all_gather_v, ferry_start_all_gather_v>(j, j.in, own_count(j), j.out,
                                                       j.sent.wide_counts.data(),
                                                       j.sent.wide_offsets.data(), j.type);
  }
  static void all_to_all_v(Job& j) {
    call<ferry_all_to_all_v, ferry_start_all_to_all_v>(
        j, j.in, j.sent.wide_counts.data(), j.sent.wide_offsets.data(), j.out,
        j.arriving.wide_counts.data(), j.arriving.wide_offsets.data(), j.type);
  }
};

struct Cpp {
  static void barrier(Job& job) { job.cpp.barrier(); }
  static void reduce(Job& job) {
    auto out = span(job, job.out);
    job.cpp.reduce(span(job, job.in), out, ferry::sum, job.root);
  }
  static void all_reduce(Job& job) {
    auto out = span(job, job.out);
    job.cpp.all_reduce(span(job, job.in), out, ferry::sum);
  }
  static void scan(Job& job) {
    auto out = span(job, job.out);
    job.cpp.scan(span(job, job.in), out, ferry::sum);
  }
};

/// Gives the ranks something new to compare in `out`, without paying for a whole copy.
void* in_place(Job& job) {
  constexpr std::size_t kRenewedBytes = 64;
  const std::size_t bytes = static_cast<std::size_t>(job.count) * job.type.size;
  std::memcpy(job.out, job.in, std::min(bytes, kRenewedBytes));
  return job.out;
}

void mpi_max_in_place(Job& job) {
  MPI_Allreduce(MPI_IN_PLACE, in_place(job), job.count, job.datatype, MPI_MAX, job.mpi);
}

void c_max_in_place(Job& job) {
  must(ferry_all_reduce(job.comm, in_place(job), job.out, job.count, job.type, kMax));
}

Operations blocking_operations() {
  using M = Mpi<Blocking>;
  using F = C<Blocking>;
  constexpr Group kGroup = Group::kCollective;
  constexpr Range kInPlace{16 * kMiB, true, false, false};
  constexpr Range kUneven{16 * kMiB, true, true, false};
  return {
      {"barrier", kGroup, kNoData, no_data, M::barrier, F::barrier, Cpp::barrier},
      {"broadcast", kGroup, kBuffer, one_block, M::broadcast, F::broadcast},
      {"reduce", kGroup, kBuffer, one_block, M::reduce, F::reduce, Cpp::reduce},
      {"all_reduce", kGroup, kBuffer, one_block, M::all_reduce, F::all_reduce, Cpp::all_reduce},
      {"all_reduce_max_in_place", kGroup, kInPlace, one_block, mpi_max_in_place, c_max_in_place},
      {"scan", kGroup, kBuffer, one_block, M::scan, F::scan, Cpp::scan},
      {"exclusive_scan", kGroup, kBuffer, one_block, M::exclusive_scan, F::exclusive_scan},
      {"gather", kGroup, kBufferPerRank, blocks<false, true>, M::gather, F::gather},
      {"scatter", kGroup, kBufferPerRank, blocks<true, false>, M::scatter, F::scatter},
      {"all_gather", kGroup, kBufferPerRank, blocks<false, true>, M::all_gather, F::all_gather},
      {"all_to_all", kGroup, kBufferPerRank, blocks<true, true>, M::all_to_all, F::all_to_all},
      {"gather_v", kGroup, kUneven, blocks<false, true>, M::gather_v, F::gather_v},
      {"scatter_v", kGroup, kUneven, blocks<true, false>, M::scatter_v, F::scatter_v},
      {"all_gather_v", kGroup, kUneven, blocks<false, true>, M::all_gather_v, F::all_gather_v},
      {"all_to_all_v", kGroup, kUneven, blocks<true, true>, M::all_to_all_v, F::all_to_all_v},
  };
}

Operations started_operations() {
  using M = Mpi<Started>;
  using F = C<Started>;
  constexpr Group kGroup = Group::kPlain;
  constexpr Range kRange{256 * kKiB, true, true, false};
  return {
      {"start_barrier", kGroup, kNoData, no_data, M::barrier, F::barrier},
      {"start_broadcast", kGroup, kRange, one_block, M::broadcast, F::broadcast},
      {"start_reduce", kGroup, kRange, one_block, M::reduce, F::reduce},
      {"start_all_reduce", kGroup, kRange, one_block, M::all_reduce, F::all_reduce},
      {"start_scan", kGroup, kRange, one_block, M::scan, F::scan},
      {"start_exclusive_scan", kGroup, kRange, one_block, M::exclusive_scan, F::exclusive_scan},
      {"start_gather", kGroup, kRange, blocks<false, true>, M::gather, F::gather},
      {"start_scatter", kGroup, kRange, blocks<true, false>, M::scatter, F::scatter},
      {"start_all_gather", kGroup, kRange, blocks<false, true>, M::all_gather, F::all_gather},
      {"start_all_to_all", kGroup, kRange, blocks<true, true>, M::all_to_all, F::all_to_all},
      {"start_gather_v", kGroup, kRange, blocks<false, true>, M::gather_v, F::gather_v},
      {"start_scatter_v", kGroup, kRange, blocks<true, false>, M::scatter_v, F::scatter_v},
      {"start_all_gather_v", kGroup, kRange, blocks<false, true>, M::all_gather_v, F::all_gather_v},
      {"start_all_to_all_v", kGroup, kRange, blocks<true, true>, M::all_to_all_v, F::all_to_all_v},
  };
}

}  // namespace

Operations collective_operations() {
  Operations all = blocking_operations();
  const Operations started = started_operations();
  all.insert(all.end(), started.begin(), started.end());
  return all;
}

}  // namespace bench
