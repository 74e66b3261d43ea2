#include "harness/machine.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <new>
#include <string>

#include "harness/measure.hpp"
#include "harness/table.hpp"

namespace bench {
namespace {

constexpr int kSamples = 15;

/// Seconds for a store by rank 0 or 1 to reach the other, which spins on it.
std::vector<double> time_hand_overs(const Job& job) {
  constexpr std::uint64_t kHandOvers = 20000;
  constexpr MPI_Aint kPage = 4096;
  void* memory = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate_shared(job.rank == 0 ? kPage : 0, 1, MPI_INFO_NULL, job.mpi, &memory, &window);
  MPI_Aint bytes = 0;
  int unit = 0;
  MPI_Win_shared_query(window, 0, &bytes, &unit, &memory);
  auto* turn = static_cast<std::atomic<std::uint64_t>*>(memory);
  if (job.rank == 0) {
    turn->store(0);
  }

  std::vector<double> seconds;
  for (std::uint64_t first = 0; first < kSamples * kHandOvers; first += kHandOvers) {
    MPI_Barrier(job.mpi);
    const double start = MPI_Wtime();
    for (std::uint64_t mine = first + job.rank; job.rank < 2 && mine < first + kHandOvers;
         mine += 2) {
      while (turn->load(std::memory_order_acquire) != mine) {
      }
      turn->store(mine + 1, std::memory_order_release);
    }
    seconds.push_back((MPI_Wtime() - start) / kHandOvers);
  }
  MPI_Win_free(&window);
  return seconds;
}

/// Bytes a second that all ranks copy together.
double memcpy_rate(const Job& job, std::size_t bytes) {
  const std::vector<char> from(bytes, 1);
  std::vector<char> to(bytes);
  const std::size_t copies = std::max<std::size_t>(1, 16 * kMiB / bytes);
  std::vector<double> seconds(kSamples);
  for (double& sample : seconds) {
    MPI_Barrier(job.mpi);
    const double start = MPI_Wtime();
    for (std::size_t copy = 0; copy < copies; ++copy) {
      std::memcpy(to.data(), from.data(), bytes);
      asm volatile("" : : "r"(to.data()) : "memory");  // Keeps the copy.
    }
    sample = MPI_Wtime() - start;
  }
  MPI_Allreduce(MPI_IN_PLACE, seconds.data(), kSamples, MPI_DOUBLE, MPI_MAX, job.mpi);
  return static_cast<double>(bytes * copies * job.size) / median(seconds);
}

std::string mpi_name() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::string name(text.data(), std::strcspn(text.data(), ",\n"));
  std::replace(name.begin(), name.end(), '\t', ' ');
  return name;
}

}  // namespace

Machine inspect_machine(const Job& job) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(job.mpi, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int ranks = 0;
  MPI_Comm_size(node, &ranks);
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) {
    fail("cannot read this rank's cores");
  }
  MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, node);
  MPI_Comm_free(&node);

  Machine machine{ranks == job.size, ranks > CPU_COUNT(&cores), CPU_COUNT(&cores)};
  MPI_Allreduce(MPI_IN_PLACE, &machine.crowded, 1, MPI_CXX_BOOL, MPI_LOR, job.mpi);
  return machine;
}

void print_setting(const Job& job, const Machine& machine) {
  if (job.rank != 0) {
    return;
  }
  ferry_lane_info lane{};
  must(ferry_comm_lane(job.comm, &lane));
  std::printf("Ferry %s on %s: %d ranks on %s with %d core(s). Lane: %s\n", ferry_version(),
              mpi_name().c_str(), job.size, machine.one_node ? "one node" : "nodes", machine.cores,
              *lane.reason == '\0' ? "on" : lane.reason);
  std::fflush(stdout);
}

void print_limits(const Job& job, const Machine& machine) {
  if (machine.crowded || !machine.one_node) {
    return;
  }
  Table table({"Limit of this machine", "Measured"});
  const std::vector<double> hand_overs = time_hand_overs(job);
  const auto [least, most] = std::minmax_element(hand_overs.begin(), hand_overs.end());
  table.add({"One cache-line hand-over", time_text(median(hand_overs)) + " (" + time_text(*least) +
                                             " to " + time_text(*most) + ")"});
  for (const std::size_t bytes : {256 * kKiB, 64 * kMiB}) {
    table.add({"memcpy of " + size_text(bytes) + " on every rank",
               fixed(memcpy_rate(job, bytes) / 1e9, 1) + " GB/s in all"});
  }
  if (job.rank == 0) {
    table.print();
  }
}

}  // namespace bench
