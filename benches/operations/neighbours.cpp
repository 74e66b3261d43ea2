// Halo plans and sparse exchange on a ring of ranks. A block goes to each neighbour.
#include <algorithm>
#include <numeric>

#include "operations/common.hpp"

namespace bench {
namespace {

constexpr ferry_op kSum = ferry::detail::builtin_op(FERRY_SUM);

/// The ranks to the left and right, ascending; with two ranks they are one.
std::vector<int> neighbours_of(const Job& job) {
  const auto [low, high] =
      std::minmax({(job.rank + job.size - 1) % job.size, (job.rank + 1) % job.size});
  return low == high ? std::vector{low} : std::vector{low, high};
}

/// Each neighbour needs half of a rank's values, scattered as on an unstructured mesh.
struct Mesh {
  std::vector<int> neighbours;
  std::vector<int> shared;  // Where those values lie among the owned ones.
  std::shared_ptr<ferry::Halo> halo;
  std::size_t owned_count, ghost_count;
};

Mesh& mesh_of(Job& job) { return std::any_cast<Mesh&>(job.state); }

template <bool kToOwners>
void make_mesh(Job& job) {
  Mesh mesh{neighbours_of(job), std::vector<int>(job.count), nullptr, 2UL * job.count, 0};
  for (int i = 0; i < job.count; ++i) {
    mesh.shared[i] = 2 * i + static_cast<int>(noise(job.seed, i) % 2);
  }
  const auto first_of = [&](int rank) {
    return rank * static_cast<std::int64_t>(mesh.owned_count);
  };
  std::vector<std::int64_t> owned(mesh.owned_count);
  std::iota(owned.begin(), owned.end(), first_of(job.rank));
  std::vector<std::int64_t> ghosts;
  for (const int neighbour : mesh.neighbours) {
    for (const int index : mesh.shared) {
      ghosts.push_back(first_of(neighbour) + index);
    }
  }
  mesh.ghost_count = ghosts.size();
  mesh.halo = std::make_shared<ferry::Halo>(job.cpp, owned, ghosts);
  kToOwners ? job.use_buffers(mesh.ghost_count, mesh.owned_count)
            : job.use_buffers(mesh.owned_count, mesh.ghost_count);
  job.packed.resize(mesh.ghost_count);
  job.state = std::move(mesh);
}

void start_receiving(Job& job, double* blocks) {
  for (const int neighbour : mesh_of(job).neighbours) {
    MPI_Irecv(blocks, job.count, MPI_DOUBLE, neighbour, kTag, job.mpi, job.request());
    blocks += job.count;
  }
}

void mpi_update(Job& job) {
  const Mesh& mesh = mesh_of(job);
  const auto* owned = static_cast<const double*>(job.in);
  start_receiving(job, static_cast<double*>(job.out));
  double* next = job.packed.data();
  for (const int neighbour : mesh.neighbours) {
    const double* block = next;
    for (const int index : mesh.shared) {
      *next++ = owned[index];
    }
    MPI_Isend(block, job.count, MPI_DOUBLE, neighbour, kTag, job.mpi, job.request());
  }
  job.wait_all();
}

void mpi_accumulate(Job& job) {
  const Mesh& mesh = mesh_of(job);
  start_receiving(job, job.packed.data());
  const auto* ghosts = static_cast<const double*>(job.in);
  for (const int neighbour : mesh.neighbours) {
    MPI_Isend(ghosts, job.count, MPI_DOUBLE, neighbour, kTag, job.mpi, job.request());
    ghosts += job.count;
  }
  job.wait_all();
  auto* owned = static_cast<double*>(job.out);
  const double* next = job.packed.data();
  for (std::size_t block = 0; block < mesh.neighbours.size(); ++block) {
    for (const int index : mesh.shared) {
      owned[index] += *next++;
    }
  }
}

ferry_halo* halo_of(Job& job) { return mesh_of(job).halo->get(); }

void c_update(Job& job) { must(ferry_halo_update(halo_of(job), job.in, job.out, 1, job.type)); }

void cpp_update(Job& job) {
  const Mesh& mesh = mesh_of(job);
  ferry::Span ghosts(static_cast<double*>(job.out), mesh.ghost_count);
  mesh.halo->update(ferry::Span(static_cast<const double*>(job.in), mesh.owned_count), ghosts);
}

void c_begin_and_end(Job& job) {
  ferry_halo* halo = halo_of(job);
  must(ferry_halo_begin_update(halo, job.in, job.out, 1, job.type));
  must(ferry_halo_end(halo));
}

void c_accumulate(Job& job) {
  must(ferry_halo_accumulate(halo_of(job), job.in, job.out, 1, job.type, kSum));
}

void cpp_accumulate(Job& job) {
  const Mesh& mesh = mesh_of(job);
  mesh.halo->accumulate(ferry::Span(static_cast<double*>(job.out), mesh.owned_count),
                        ferry::Span(static_cast<const double*>(job.in), mesh.ghost_count));
}

using Messages = std::vector<ferry_message>;

void fill_outbox(Job& job) {
  job.use_items();
  for (const int neighbour : neighbours_of(job)) {
    job.outbox[neighbour] = job.items;
  }
  job.state = Messages();
}

void mpi_sparse_exchange(Job& job) {
  std::fill(job.sent.counts.begin(), job.sent.counts.end(), 0);
  for (const auto& [to, message] : job.outbox) {
    job.sent.counts[to] = length(message);
  }
  MPI_Alltoall(job.sent.counts.data(), 1, MPI_INT, job.arriving.counts.data(), 1, MPI_INT, job.mpi);
  for (int from = 0; from < job.size; ++from) {
    if (const int count = job.arriving.counts[from]; count > 0) {
      Values& message = job.inbox[from];
      message.resize(count);
      MPI_Irecv(message.data(), count, MPI_DOUBLE, from, kTag, job.mpi, job.request());
    }
  }
  for (const auto& [to, message] : job.outbox) {
    MPI_Isend(message.data(), length(message), MPI_DOUBLE, to, kTag, job.mpi, job.request());
  }
  job.wait_all();
}

void c_sparse_exchange(Job& job) {
  auto& messages = std::any_cast<Messages&>(job.state);
  messages.clear();
  for (const auto& [to, message] : job.outbox) {
    messages.push_back({to, message.data(), length(message)});
  }
  auto place = [&](int from, ferry_view& view) {
    Values& message = job.inbox[from];
    message.resize(view.rows);
    view.data = message.data();
  };
  const ferry_sink sink = ferry::detail::sink_of(place);
  must(ferry_sparse_exchange(job.comm, messages.data(), ferry::detail::count_of(messages.size()),
                             &sink, job.type));
}

}  // namespace

Operations neighbour_operations() {
  constexpr Range kHalo{2 * kMiB, false, false, false};
  constexpr Range kSparse{16 * kMiB, false, false, true};
  return {
      {"halo_update", Group::kHalo, kHalo, make_mesh<false>, mpi_update, c_update, cpp_update},
      {"halo_begin_end", Group::kHalo, kHalo, make_mesh<false>, mpi_update, c_begin_and_end},
      {"halo_accumulate", Group::kHalo, kHalo, make_mesh<true>, mpi_accumulate, c_accumulate,
       cpp_accumulate},
      {"sparse_exchange", Group::kSparse, kSparse, fill_outbox, mpi_sparse_exchange,
       c_sparse_exchange, [](Job& job) { job.cpp.sparse_exchange(job.outbox, job.inbox); }},
  };
}

}  // namespace bench
