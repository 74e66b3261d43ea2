// Collectives whose receivers do not know the sizes. MPI's side sends the counts, then the data,
// and receives into one flat vector even where Ferry fills one for each rank.
#include "operations/common.hpp"
#include "operations/lists.hpp"

namespace bench {
namespace {

void mpi_broadcast_values(const Job& job, Values& values) {
  int count = length(values);
  MPI_Bcast(&count, 1, MPI_INT, job.root, job.mpi);
  values.resize(count);
  MPI_Bcast(values.data(), count, MPI_DOUBLE, job.root, job.mpi);
}

Values& items_or_received(Job& job) { return job.is_root() ? job.items : job.received; }
Lists& parts_or_received(Job& job) { return job.is_root() ? job.parts : job.received_parts; }

void c_broadcast(Job& job) {
  ferry_view view = sequence(job, job.is_root() ? job.items.data() : nullptr);
  const ferry_sink sink = into_received(job);
  must(ferry_broadcast_any(job.comm, &view, &sink, job.root));
}

void mpi_broadcast_list(Job& job) {
  bool whole = job.is_root() && pack_list(job);
  mpi_broadcast_values(job, job.packed);
  if (!job.is_root()) {
    whole = unpack_list(job);
  }
  if (!whole) {
    for (Values& part : parts_or_received(job)) {
      MPI_Bcast(part.data(), length(part), MPI_DOUBLE, job.root, job.mpi);
    }
  }
}

void c_broadcast_list(Job& job) {
  const ferry_parts_sink sink = into_received_parts(job);
  const ferry_part* parts = job.is_root() ? c_parts(job) : nullptr;
  must(ferry_broadcast_list(job.comm, parts, job.is_root() ? kListParts : 0, &sink, job.type,
                            job.root));
}

void mpi_gather(Job& job) {
  Layout& from = job.arriving;
  MPI_Gather(&job.count, 1, MPI_INT, from.counts.data(), 1, MPI_INT, job.root, job.mpi);
  if (job.is_root()) {
    job.received.resize(from.pack());
  }
  MPI_Gatherv(job.items.data(), job.count, MPI_DOUBLE, job.received.data(), from.counts.data(),
              from.offsets.data(), MPI_DOUBLE, job.root, job.mpi);
}

void c_gather(Job& job) {
  const ferry_parts_sink sink = into_received_parts(job);
  must(ferry_gather_any(job.comm, job.items.data(), job.count, &sink, job.type, job.root));
}

void count_parts(Job& job) {
  for (int rank = 0; rank < job.size; ++rank) {
    job.sent.counts[rank] = length(job.parts[rank]);
  }
  job.sent.pack();
}

void mpi_scatter(Job& job) {
  if (job.is_root()) {
    count_parts(job);
  }
  int count = 0;
  MPI_Scatter(job.sent.counts.data(), 1, MPI_INT, &count, 1, MPI_INT, job.root, job.mpi);
  job.received.resize(count);
  MPI_Scatterv(job.items.data(), job.sent.counts.data(), job.sent.offsets.data(), MPI_DOUBLE,
               job.received.data(), count, MPI_DOUBLE, job.root, job.mpi);
}

void c_scatter(Job& job) {
  const ferry_parts_sink sink = joined_into_received(job);
  must(ferry_scatter_any(job.comm, job.is_root() ? c_parts(job) : nullptr, &sink, job.type,
                         job.root));
}

void mpi_all_gather(Job& job) {
  Layout& from = job.arriving;
  MPI_Allgather(&job.count, 1, MPI_INT, from.counts.data(), 1, MPI_INT, job.mpi);
  job.received.resize(from.pack());
  MPI_Allgatherv(job.items.data(), job.count, MPI_DOUBLE, job.received.data(), from.counts.data(),
                 from.offsets.data(), MPI_DOUBLE, job.mpi);
}

void c_all_gather(Job& job) {
  const ferry_parts_sink sink = joined_into_received(job);
  must(ferry_all_gather_any(job.comm, job.items.data(), job.count, &sink, job.type));
}

void mpi_all_to_all(Job& job) {
  count_parts(job);
  mpi_deal(job, job.items, job.received, MPI_DOUBLE);
}

void c_all_to_all(Job& job) {
  const ferry_parts_sink sink = into_received_parts(job);
  must(ferry_all_to_all_any(job.comm, c_parts(job), &sink, job.type));
}

void shares_at_root(Job& job) { job.use_buffers(all_blocks(job), job.count); }

void mpi_scatter_requested(Job& job) {
  Layout& to = job.sent;
  MPI_Gather(&job.count, 1, MPI_INT, to.counts.data(), 1, MPI_INT, job.root, job.mpi);
  if (job.is_root()) {
    to.pack();
  }
  MPI_Scatterv(job.in, to.counts.data(), to.offsets.data(), job.datatype,
               job.is_root() ? MPI_IN_PLACE : job.out, job.count, job.datatype, job.root, job.mpi);
}

void c_scatter_requested(Job& job) {
  must(ferry_scatter_requested(job.comm, job.in_or_out(), job.count, job.type, job.root));
}

}  // namespace

Operations unsized_collective_operations() {
  constexpr Group kGroup = Group::kCollective;
  constexpr Range kRequested{16 * kMiB, true, true, false};
  return {
      {"broadcast_any", kGroup, kVector, one_vector,
       [](Job& j) { mpi_broadcast_values(j, items_or_received(j)); }, c_broadcast,
       [](Job& j) { j.cpp.broadcast(items_or_received(j), j.root); }},
      {"broadcast_list", kGroup, kList, one_list, mpi_broadcast_list, c_broadcast_list,
       [](Job& j) { j.cpp.broadcast(parts_or_received(j), j.root); }},
      {"gather_any", kGroup, kVectorPerRank, one_vector, mpi_gather, c_gather,
       [](Job& j) { j.cpp.gather(j.items, j.received_parts, j.root); }},
      {"scatter_any", kGroup, kVectorPerRank, part_for_each_rank, mpi_scatter, c_scatter,
       [](Job& j) { j.cpp.scatter(j.parts, j.received, j.root); }},
      {"all_gather_any", kGroup, kVectorPerRank, one_vector, mpi_all_gather, c_all_gather,
       [](Job& j) { j.cpp.all_gather_flat(j.items, j.received); }},
      {"all_to_all_any", kGroup, kVectorPerRank, part_for_each_rank, mpi_all_to_all, c_all_to_all,
       [](Job& j) { j.cpp.all_to_all(j.parts, j.received_parts); }},
      {"scatter_requested", kGroup, kRequested, shares_at_root, mpi_scatter_requested,
       c_scatter_requested},
  };
}

}  // namespace bench
