// Framed messages between the root and every other rank.
#include "operations/common.hpp"

namespace bench {
namespace {

std::int64_t block_of(const Job& job, int rank) {
  return static_cast<std::int64_t>(rank) * job.count;
}

void lay_out_blocks(Job& job) {
  job.sent.assign(
      job.size, [](int count, int /*rank*/) { return count; }, job.count);
}

void blocks_in(Job& job) {
  job.use_buffers(all_blocks(job), job.count);
  lay_out_blocks(job);
}

void blocks_out(Job& job) {
  job.use_buffers(job.count, all_blocks(job));
  lay_out_blocks(job);
}

/// The root sends to each other rank; `kSame` sends them all its first block.
template <bool kSame>
void mpi_fan_out(Job& job) {
  if (!job.is_root()) {
    MPI_Recv(job.out, job.count, job.datatype, job.root, kTag, job.mpi, MPI_STATUS_IGNORE);
    return;
  }
  for (int rank = 0; rank < job.size; ++rank) {
    if (rank != job.root) {
      MPI_Isend(job.at(job.in, kSame ? 0 : block_of(job, rank)), job.count, job.datatype, rank,
                kTag, job.mpi, job.request());
    }
  }
  job.wait_all();
}

void mpi_fan_in(Job& job) {
  if (!job.is_root()) {
    MPI_Send(job.in, job.count, job.datatype, job.root, kTag, job.mpi);
    return;
  }
  for (int rank = 0; rank < job.size; ++rank) {
    if (rank != job.root) {
      MPI_Irecv(job.at(job.out, block_of(job, rank)), job.count, job.datatype, rank, kTag, job.mpi,
                job.request());
    }
  }
  job.wait_all();
}

ferry_view* block_views(Job& job, void* data) {
  job.views.resize(job.size);
  for (int rank = 0; rank < job.size; ++rank) {
    job.views[rank] = sequence(job, job.at(data, block_of(job, rank)));
  }
  return job.views.data();
}

ferry_status from_root(const Job& job) {
  ferry_view room = sequence(job, job.out);
  return ferry_receive(job.comm, &room, nullptr, job.root);
}

ferry_status to_root(const Job& job) {
  const ferry_view message = sequence(job, job.in);
  return ferry_send(job.comm, &message, job.root);
}

void c_share(Job& job) {
  const ferry_view message = sequence(job, job.in);
  must(job.is_root() ? ferry_share(job.comm, &message) : from_root(job));
}

void c_distribute(Job& job) {
  must(job.is_root() ? ferry_distribute(job.comm, block_views(job, job.in)) : from_root(job));
}

void c_collect(Job& job) {
  must(job.is_root() ? ferry_collect(job.comm, block_views(job, job.out), nullptr) : to_root(job));
}

void c_distribute_ranges(Job& job) {
  const std::int64_t* offsets = job.sent.wide_offsets.data();
  must(job.is_root() ? ferry_distribute_ranges(job.comm, job.in, offsets, job.type)
                     : from_root(job));
}

void c_collect_ranges(Job& job) {
  const std::int64_t* offsets = job.sent.wide_offsets.data();
  must(job.is_root() ? ferry_collect_ranges(job.comm, job.out, offsets, job.type) : to_root(job));
}

void mpi_distribute_vectors(Job& job) {
  if (!job.is_root()) {
    mpi_receive_vector(job, job.received, job.root);
    return;
  }
  for (int rank = 0; rank < job.size; ++rank) {
    if (rank != job.root) {
      const Values& part = job.parts[rank];
      MPI_Isend(part.data(), length(part), MPI_DOUBLE, rank, kTag, job.mpi, job.request());
    }
  }
  job.wait_all();
}

void c_distribute_vectors(Job& job) {
  if (!job.is_root()) {
    ferry_view room = sequence(job, nullptr);
    const ferry_sink sink = into_received(job);
    must(ferry_receive(job.comm, &room, &sink, job.root));
    return;
  }
  job.views.resize(job.size);
  for (int rank = 0; rank < job.size; ++rank) {
    job.views[rank] = sequence(job, job.parts[rank].data());
  }
  must(ferry_distribute(job.comm, job.views.data()));
}

void cpp_distribute_vectors(Job& job) {
  job.is_root() ? job.cpp.distribute(job.parts) : job.cpp.receive(job.received, job.root);
}

void mpi_collect_vectors(Job& job) {
  if (!job.is_root()) {
    MPI_Send(job.items.data(), job.count, MPI_DOUBLE, job.root, kTag, job.mpi);
    return;
  }
  job.received_parts.resize(job.size);
  for (int rank = 0; rank < job.size; ++rank) {
    if (rank != job.root) {
      mpi_receive_vector(job, job.received_parts[rank], rank);
    }
  }
}

void c_collect_vectors(Job& job) {
  if (!job.is_root()) {
    const ferry_view message = sequence(job, job.items.data());
    must(ferry_send(job.comm, &message, job.root));
    return;
  }
  job.received_parts.resize(job.size);
  job.views.assign(job.size, sequence(job, nullptr));
  auto place = [&](int from, ferry_view& view) {
    job.received_parts[from].resize(view.rows);
    view.data = job.received_parts[from].data();
  };
  const ferry_sink sink = ferry::detail::sink_of(place);
  must(ferry_collect(job.comm, job.views.data(), &sink));
}

void cpp_collect_vectors(Job& job) {
  job.is_root() ? job.cpp.collect(job.received_parts) : job.cpp.send(job.items, job.root);
}

}  // namespace

Operations fan_operations() {
  constexpr Group kGroup = Group::kFramed;
  constexpr Range kRanges{16 * kMiB, true, true, false};
  return {
      {"share", kGroup, kBuffer, one_block, mpi_fan_out<true>, c_share},
      {"distribute", kGroup, kBufferPerRank, blocks_in, mpi_fan_out<false>, c_distribute},
      {"collect", kGroup, kBufferPerRank, blocks_out, mpi_fan_in, c_collect},
      {"distribute_ranges", kGroup, kRanges, blocks_in, mpi_fan_out<false>, c_distribute_ranges},
      {"collect_ranges", kGroup, kRanges, blocks_out, mpi_fan_in, c_collect_ranges},
      {"distribute_vectors", kGroup, kVectorPerRank, part_for_each_rank, mpi_distribute_vectors,
       c_distribute_vectors, cpp_distribute_vectors},
      {"collect_vectors", kGroup, kVectorPerRank, one_vector, mpi_collect_vectors,
       c_collect_vectors, cpp_collect_vectors},
  };
}

}  // namespace bench
