// Counts what one call does on its busiest rank, for more ranks than can be timed.
#include <ferry/ferry.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <functional>
#include <thread>

#include "harness/measure.hpp"
#include "harness/table.hpp"
#include "modes.hpp"

namespace bench {
namespace {

/// Steps, messages and bytes sent.
using Counts = std::array<std::uint64_t, 3>;

Counts counts_so_far() {
  ferry_counters counters{};
  must(ferry_counters_read(nullptr, &counters));
  return {counters.steps, counters.messages, counters.lane_bytes + counters.mpi_bytes};
}

std::string count_call(Job& job, const Case& one, const Options& options) {
  prepare(job, one, {options.seed, false, 0});
  const Counts before = counts_so_far();
  one.steps[kC](job);
  Counts most = counts_so_far();
  std::transform(most.begin(), most.end(), before.begin(), most.begin(), std::minus<>());
  MPI_Allreduce(MPI_IN_PLACE, most.data(), most.size(), MPI_UINT64_T, MPI_MAX, job.mpi);

  const auto [steps, messages, bytes] = most;
  const double blocks =
      static_cast<double>(bytes) / std::max(1.0, static_cast<double>(one.bytes()));
  return std::to_string(steps) + " / " + std::to_string(messages) + " / " +
         fixed(blocks, blocks < 10 ? 1 : 0);
}

std::string shared_memory(const Job& job) {
  std::uint64_t bytes = job.cpp.lane().shared_bytes;
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_UINT64_T, MPI_MAX, job.mpi);
  return std::to_string((bytes + kKiB - 1) / kKiB) + " KiB";
}

/// A barrier that leaves the cores to the ranks that are still counting.
void sleep_until_all_arrive(const Job& job) {
  constexpr std::chrono::milliseconds kNap(20);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(job.mpi, &request);
  for (int arrived = 0; arrived == 0; MPI_Test(&request, &arrived, MPI_STATUS_IGNORE)) {
    std::this_thread::sleep_for(kNap);
  }
}

std::vector<int> rank_counts_up_to(int most) {
  std::vector<int> counts{2, 4, 7, 16, 33, 64};
  counts.erase(std::lower_bound(counts.begin(), counts.end(), most), counts.end());
  counts.push_back(most);
  return counts;
}

}  // namespace

bool run_count(Job& world, Options options) {
  if (options.only.empty()) {
    options.only = {"=barrier",    "=broadcast",      "=reduce", "=all_reduce",
                    "=scan",       "=exclusive_scan", "=gather", "=scatter",
                    "=all_gather", "=all_to_all",     "sparse"};
  }
  if (options.sizes.empty()) {
    options.sizes = {sizeof(double), 256 * kKiB};
  }
  options.interfaces = {"c"};
  std::vector<Case> cases = plan_cases(options, world.size);
  std::stable_sort(cases.begin(), cases.end(),
                   [](const Case& a, const Case& b) { return a.bytes() < b.bytes(); });

  Table::Row heading{"Steps / messages / blocks sent", "Block"};
  Table::Row memory{"Shared memory a rank", ""};
  std::vector<Table::Row> rows;
  rows.reserve(cases.size());
  for (const Case& one : cases) {
    rows.push_back({std::string(one.operation->name), size_text(one.bytes())});
  }
  for (const int ranks : rank_counts_up_to(world.size)) {
    if (world.rank == 0) {
      std::fprintf(stderr, "Counting on %d ranks\n", ranks);
    }
    heading.push_back(std::to_string(ranks) + " ranks");
    if (const ferry::Comm some = world.cpp.split(world.rank < ranks ? 0 : -1)) {
      Job job(some);
      for (std::size_t i = 0; i < cases.size(); ++i) {
        rows[i].push_back(count_call(job, cases[i], options));
      }
      memory.push_back(shared_memory(job));
    }
    sleep_until_all_arrive(world);
  }

  if (world.rank == 0) {
    Table table(heading);
    std::for_each(rows.begin(), rows.end(), [&](const Table::Row& row) { table.add(row); });
    table.add(memory);
    table.print();
  }
  return true;
}

}  // namespace bench
