// Partitions, sorts and scatters by index. A rank holds about one block.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "operations/common.hpp"

namespace bench {
namespace {

using Indices = std::vector<std::int64_t>;

/// A value and a global position.
struct Placed {
  double value;
  std::int64_t position;
};

double key_of(double value) { return value; }
double key_of(const Placed& placed) { return placed.value; }

struct ByKey {
  template <class A, class B>
  bool operator()(const A& a, const B& b) const {
    return key_of(a) < key_of(b);
  }
};

/// What MPI's side keeps between calls.
struct Scratch {
  Indices index, requests, asked;
  Values answers;
  std::vector<Placed> placed, dealt;
};

Scratch& scratch_of(Job& job) { return std::any_cast<Scratch&>(job.state); }

void block_and_scratch(Job& job) {
  job.use_items();
  job.state = Scratch();
}

/// Each call sorts other keys, or the branch predictor would learn a small sort by heart.
void keys_to_sort(Job& job) {
  constexpr int kTooManyToLearn = 64 * kKiB;
  job.use_parts(0, std::max(job.count, kTooManyToLearn));
  job.state = Scratch();
}

const double* next_keys(const Job& job) {
  return &job.items[job.calls % (job.items.size() / job.count) * job.count];
}

/// The first rank of each pair holds half a block too many, and the second that much too few.
void unbalanced(Job& job) {
  const int excess = job.peer >= job.size ? 0 : job.count / 2;
  job.use_parts(0, job.rank % 2 == 0 ? job.count + excess : job.count - excess);
}

/// Each rank's share of `total` if all are equal, as the offset of its first element.
std::int64_t even_start(const Job& job, std::int64_t total, int rank) {
  return total * rank / job.size;
}

void mpi_partition(Job& job) {
  const int held = length(job.items);
  Layout& all = job.arriving;
  MPI_Allgather(&held, 1, MPI_INT, all.counts.data(), 1, MPI_INT, job.mpi);
  const std::int64_t total = all.pack();
  const auto overlap = [&](std::int64_t first, std::int64_t count, int owner) {
    const std::int64_t end = std::min(first + count, even_start(job, total, owner + 1));
    return static_cast<int>(
        std::max<std::int64_t>(0, end - std::max(first, even_start(job, total, owner))));
  };
  const int first_held = all.offsets[job.rank];
  for (int rank = 0; rank < job.size; ++rank) {
    job.sent.counts[rank] = overlap(first_held, held, rank);
    all.counts[rank] = overlap(all.offsets[rank], all.counts[rank], job.rank);
  }
  job.sent.pack();
  job.received.resize(all.pack());
  MPI_Alltoallv(job.items.data(), job.sent.counts.data(), job.sent.offsets.data(), MPI_DOUBLE,
                job.received.data(), all.counts.data(), all.offsets.data(), MPI_DOUBLE, job.mpi);
}

void c_partition_by_weight(Job& job) {
  const ferry_sink sink = into_received(job);
  must(ferry_partition_by_weight(job.comm, job.items.data(), length(job.items), job.type, nullptr,
                                 &sink, nullptr));
}

void c_partition_by_count(Job& job) {
  const ferry_sink sink = into_received(job);
  must(ferry_partition_by_count(job.comm, job.items.data(), length(job.items), job.type, job.count,
                                &sink, nullptr));
}

/// Cuts `sorted` into `job.sent`, where each rank takes the keys from its splitter on.
template <class T>
void cut_at(Job& job, const std::vector<T>& sorted, const Values& splitters) {
  auto first = sorted.begin();
  for (int rank = 0; rank < job.size; ++rank) {
    const auto end = rank + 1 == job.size
                         ? sorted.end()
                         : std::lower_bound(first, sorted.end(), splitters[rank + 1], ByKey());
    job.sent.counts[rank] = static_cast<int>(end - first);
    first = end;
  }
  job.sent.pack();
}

void sorted_block(Job& job) {
  block_and_scratch(job);
  std::sort(job.items.begin(), job.items.end());
}

/// The keys are uniform below 2^53.
double own_splitter(const Job& job) { return 0x1p53 * job.rank / job.size; }

void mpi_partition_by_splitter(Job& job) {
  const double splitter = own_splitter(job);
  Values& splitters = scratch_of(job).answers;
  splitters.resize(job.size);
  MPI_Allgather(&splitter, 1, MPI_DOUBLE, splitters.data(), 1, MPI_DOUBLE, job.mpi);
  cut_at(job, job.items, splitters);
  mpi_deal(job, job.items, job.received, MPI_DOUBLE);
}

void c_partition_by_splitter(Job& job) {
  const double splitter = own_splitter(job);
  const ferry_sink sink = into_received(job);
  must(ferry_partition_by_splitter(job.comm, job.items.data(), job.count, job.type, nullptr,
                                   &splitter, &sink, nullptr));
}

/// Sorts by regular sampling. Unlike Ferry's, the result is only roughly even.
template <class T>
void mpi_sample_sort(Job& job, std::vector<T>& own, std::vector<T>& sorted, MPI_Datatype datatype) {
  std::sort(own.begin(), own.end(), ByKey());
  const auto ranks = static_cast<std::size_t>(job.size);
  Values& samples = scratch_of(job).answers;
  samples.resize(ranks * ranks);
  for (std::size_t i = 0; i < ranks; ++i) {
    samples[job.rank * ranks + i] = key_of(own[own.size() * i / ranks]);
  }
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DOUBLE, samples.data(), job.size, MPI_DOUBLE, job.mpi);
  std::sort(samples.begin(), samples.end());
  for (std::size_t i = 0; i < ranks; ++i) {
    samples[i] = samples[i * ranks];
  }
  cut_at(job, own, samples);
  mpi_deal(job, own, sorted, datatype);

  const auto run = [&](int rank) {
    return rank < job.size ? sorted.begin() + job.arriving.offsets[rank] : sorted.end();
  };
  for (int width = 1; width < job.size; width *= 2) {
    for (int rank = 0; rank + width < job.size; rank += 2 * width) {
      std::inplace_merge(run(rank), run(rank + width), run(rank + 2 * width), ByKey());
    }
  }
}

void mpi_sort(Job& job) {
  const double* keys = next_keys(job);
  job.packed.assign(keys, keys + job.count);
  mpi_sample_sort(job, job.packed, job.received, MPI_DOUBLE);
}

void c_sort(Job& job) {
  const ferry_sink sink = into_received(job);
  must(ferry_sort(job.comm, next_keys(job), job.count, job.type, nullptr, &sink, nullptr));
}

void cpp_sort(Job& job) {
  const double* keys = next_keys(job);
  job.received.assign(keys, keys + job.count);
  job.cpp.sort(job.received);
}

std::int64_t own_first(const Job& job) {
  std::int64_t count = job.count;
  std::int64_t end = 0;
  MPI_Scan(&count, &end, 1, MPI_INT64_T, MPI_SUM, job.mpi);
  return end - count;
}

/// Sixteen bytes that MPI only copies.
MPI_Datatype placed_datatype() { return MPI_C_DOUBLE_COMPLEX; }

void mpi_sort_index(Job& job) {
  Scratch& scratch = scratch_of(job);
  std::int64_t position = own_first(job);
  scratch.placed.clear();
  for (const double key : ferry::Span(next_keys(job), job.count)) {
    scratch.placed.push_back({key, position++});
  }
  mpi_sample_sort(job, scratch.placed, scratch.dealt, placed_datatype());
  job.received.resize(scratch.dealt.size());
  for (std::size_t i = 0; i < scratch.dealt.size(); ++i) {
    std::memcpy(&job.received[i], &scratch.dealt[i].position, sizeof(double));
  }
}

void c_sort_index(Job& job) {
  const ferry_sink sink = into_received(job);
  must(ferry_sort_index(job.comm, next_keys(job), job.count, job.type, nullptr, nullptr, &sink,
                        nullptr));
}

/// This rank's part of a random permutation of all positions.
void permuted(Job& job) {
  block_and_scratch(job);
  Indices all(all_blocks(job));
  std::iota(all.begin(), all.end(), 0);
  std::shuffle(all.begin(), all.end(), std::mt19937_64(job.seed));
  const auto first = all.begin() + static_cast<std::ptrdiff_t>(job.rank) * job.count;
  scratch_of(job).index.assign(first, first + job.count);
}

/// Calls `visit(i, slot)` for each entry of the index, with its slot when grouped by owner.
template <class Visit>
void by_owner(Job& job, Visit visit) {
  const Indices& index = scratch_of(job).index;
  std::vector<int> next = job.sent.offsets;
  for (std::size_t i = 0; i < index.size(); ++i) {
    visit(i, next[index[i] / job.count]++);
  }
}

void count_owners(Job& job) {
  std::fill(job.sent.counts.begin(), job.sent.counts.end(), 0);
  for (const std::int64_t position : scratch_of(job).index) {
    ++job.sent.counts[position / job.count];
  }
  job.sent.pack();
}

void mpi_scatter_forward(Job& job) {
  Scratch& scratch = scratch_of(job);
  const std::int64_t first = own_first(job);
  count_owners(job);
  scratch.requests.resize(job.count);
  by_owner(job, [&](std::size_t i, int slot) { scratch.requests[slot] = scratch.index[i]; });
  mpi_deal(job, scratch.requests, scratch.asked, MPI_INT64_T);

  scratch.answers.resize(scratch.asked.size());
  std::transform(scratch.asked.begin(), scratch.asked.end(), scratch.answers.begin(),
                 [&](std::int64_t position) { return job.items[position - first]; });
  job.packed.resize(job.count);
  MPI_Alltoallv(scratch.answers.data(), job.arriving.counts.data(), job.arriving.offsets.data(),
                MPI_DOUBLE, job.packed.data(), job.sent.counts.data(), job.sent.offsets.data(),
                MPI_DOUBLE, job.mpi);
  job.received.resize(job.count);
  by_owner(job, [&](std::size_t i, int slot) { job.received[i] = job.packed[slot]; });
}

void c_scatter_forward(Job& job) {
  const ferry_sink sink = into_received(job);
  must(ferry_scatter_forward(job.comm, job.items.data(), job.count, job.type,
                             scratch_of(job).index.data(), job.count, &sink, nullptr));
}

void mpi_scatter_reverse(Job& job) {
  Scratch& scratch = scratch_of(job);
  const std::int64_t first = own_first(job);
  count_owners(job);
  scratch.placed.resize(job.count);
  by_owner(job, [&](std::size_t i, int slot) {
    scratch.placed[slot] = {job.items[i], scratch.index[i]};
  });
  mpi_deal(job, scratch.placed, scratch.dealt, placed_datatype());
  job.received.resize(scratch.dealt.size());
  for (const Placed& placed : scratch.dealt) {
    job.received[placed.position - first] = placed.value;
  }
}

void c_scatter_reverse(Job& job) {
  const ferry_sink sink = into_received(job);
  must(ferry_scatter_reverse(job.comm, job.items.data(), job.count, job.type,
                             scratch_of(job).index.data(), job.count, job.count, &sink, nullptr));
}

}  // namespace

Operations redistribute_operations() {
  constexpr Group kGroup = Group::kRedistribute;
  constexpr Range kMoves{16 * kMiB, false, false, true};
  constexpr Range kSorts{2 * kMiB, false, true, false};
  return {
      {"partition_by_weight", kGroup, kMoves, unbalanced, mpi_partition, c_partition_by_weight},
      {"partition_by_count", kGroup, kMoves, unbalanced, mpi_partition, c_partition_by_count},
      {"partition_by_splitter", kGroup, kSorts, sorted_block, mpi_partition_by_splitter,
       c_partition_by_splitter},
      {"sort", kGroup, kSorts, keys_to_sort, mpi_sort, c_sort, cpp_sort},
      {"sort_index", kGroup, kSorts, keys_to_sort, mpi_sort_index, c_sort_index},
      {"scatter_forward", kGroup, kSorts, permuted, mpi_scatter_forward, c_scatter_forward},
      {"scatter_reverse", kGroup, kSorts, permuted, mpi_scatter_reverse, c_scatter_reverse},
  };
}

}  // namespace bench
