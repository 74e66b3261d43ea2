// Pieces that several operations share.
#pragma once

#include <ferry/ferry.hpp>

#include "harness/operation.hpp"

namespace bench {

constexpr int kTag = 1;

inline void no_data(Job& /*job*/) {}
inline void one_block(Job& job) { job.use_buffers(job.count, job.count); }
inline void one_vector(Job& job) { job.use_items(); }
inline void part_for_each_rank(Job& job) { job.use_parts(job.size, job.count); }
inline std::size_t all_blocks(const Job& job) {
  return static_cast<std::size_t>(job.count) * job.size;
}

inline ferry_view sequence(const Job& job, void* data) {
  return {data, job.type, FERRY_SEQUENCE, job.count, 1, 0};
}

/// A block of `double`, for the C++ API.
inline ferry::Span<double> span(const Job& job, void* data) {
  return {static_cast<double*>(data), static_cast<std::size_t>(job.count)};
}

/// Resizes `job.received`.
inline ferry_sink into_received(Job& job) {
  const auto place = [](void* context, int /*source*/, ferry_view* view) {
    Values& received = static_cast<Job*>(context)->received;
    received.resize(view->rows);
    view->data = received.data();
    return true;
  };
  return {place, &job};
}

/// Joins the parts in `job.received`.
inline ferry_parts_sink joined_into_received(Job& job) {
  const auto place = [](void* context, ferry_part* parts, std::int64_t count) {
    Values& received = static_cast<Job*>(context)->received;
    std::int64_t total = 0;
    for (const ferry_part& part : ferry::Span(parts, count)) {
      total += part.count;
    }
    received.resize(total);
    double* next = received.data();
    for (ferry_part& part : ferry::Span(parts, count)) {
      part.data = next;
      next += part.count;
    }
    return true;
  };
  return {place, &job};
}

/// Gives each part its own vector in `job.received_parts`.
inline ferry_parts_sink into_received_parts(Job& job) {
  const auto place = [](void* context, ferry_part* parts, std::int64_t count) {
    Lists& received = static_cast<Job*>(context)->received_parts;
    received.resize(count);
    for (std::int64_t i = 0; i < count; ++i) {
      received[i].resize(parts[i].count);
      parts[i].data = received[i].data();
    }
    return true;
  };
  return {place, &job};
}

/// `job.parts`, as the C ABI takes them.
inline const ferry_part* c_parts(Job& job) {
  job.part_views.resize(job.parts.size());
  for (std::size_t i = 0; i < job.parts.size(); ++i) {
    job.part_views[i] = ferry::detail::part_of(job.parts[i].data(), job.parts[i].size());
  }
  return job.part_views.data();
}

inline int length(const Values& values) { return static_cast<int>(values.size()); }

inline void mpi_send_block(Job& job) {
  job.in_pairs([&] { MPI_Send(job.in, job.count, job.datatype, job.peer, kTag, job.mpi); },
               [&] {
                 MPI_Recv(job.out, job.count, job.datatype, job.peer, kTag, job.mpi,
                          MPI_STATUS_IGNORE);
               });
}

inline void mpi_exchange_blocks(Job& job) {
  if (job.peer < job.size) {
    MPI_Sendrecv(job.in, job.count, job.datatype, job.peer, kTag, job.out, job.count, job.datatype,
                 job.peer, kTag, job.mpi, MPI_STATUS_IGNORE);
  }
}

inline void mpi_receive_vector(const Job& job, Values& values, int from) {
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status;
  int count = 0;
  MPI_Mprobe(from, kTag, job.mpi, &message, &status);
  MPI_Get_count(&status, MPI_DOUBLE, &count);
  values.resize(count);
  MPI_Mrecv(values.data(), count, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
}

inline void mpi_send_vector(Job& job) {
  job.in_pairs([&] { MPI_Send(job.items.data(), job.count, MPI_DOUBLE, job.peer, kTag, job.mpi); },
               [&] { mpi_receive_vector(job, job.received, job.peer); });
}

/// Sends the blocks of `from` that `job.sent` describes, and leaves `job.arriving` describing `to`.
template <class T>
void mpi_deal(Job& job, const std::vector<T>& from, std::vector<T>& to, MPI_Datatype datatype) {
  MPI_Alltoall(job.sent.counts.data(), 1, MPI_INT, job.arriving.counts.data(), 1, MPI_INT, job.mpi);
  to.resize(job.arriving.pack());
  MPI_Alltoallv(from.data(), job.sent.counts.data(), job.sent.offsets.data(), datatype, to.data(),
                job.arriving.counts.data(), job.arriving.offsets.data(), datatype, job.mpi);
}

}  // namespace bench
