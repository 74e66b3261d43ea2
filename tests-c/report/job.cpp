// Small jobs with known calls, whose statistics and trace report_test.py checks.
// usage: report_job SCENARIO
#include <ferry.h>
#include <ferry/detail/convert.hpp>

#include <sys/resource.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "support/world.hpp"

namespace {

using ferry::detail::type_of;
using Handle = std::unique_ptr<ferry_comm, ferry::detail::ReleaseComm>;

void check(ferry_status status) {
  if (status != FERRY_OK) {
    std::fprintf(stderr, "job failed: %s\n", ferry_last_error());
    ferry_abort(3);
  }
}

Handle wrap(MPI_Comm comm, std::uint32_t options = 0) {
  ferry_comm* handle = nullptr;
  check(ferry_comm_wrap(FERRY_MPI_FAMILY, comm, options, &handle));
  return Handle(handle);
}

void sum(const Handle& comm, std::int64_t count) {
  std::vector<double> values(count);
  check(ferry_all_reduce(comm.get(), values.data(), values.data(), count, type_of<double>(),
                         ferry::detail::builtin_op(FERRY_SUM)));
}

/// A barrier, three sums of 80 bytes, and two messages of 400 kB from rank 0 to rank 1. Rank 1
/// starts to use Ferry late, so that the ranks' clocks have different origins.
void known_calls() {
  const int rank = support::world_rank();
  std::this_thread::sleep_for(std::chrono::milliseconds(rank == 1 ? 200 : 0));
  const Handle world = wrap(MPI_COMM_WORLD);
  check(ferry_barrier(world.get()));
  for (int call = 0; call < 3; ++call) {
    sum(world, 10);
  }
  const Handle messages = wrap(MPI_COMM_WORLD, FERRY_PRIVATE);
  std::vector<int> values(100000);
  ferry_view view = ferry::detail::sequence_view(values.data(), values.size());
  for (int call = 0; call < 2 && rank < 2; ++call) {
    check(rank == 0 ? ferry_send(messages.get(), &view, 1)
                    : ferry_receive(messages.get(), &view, nullptr, 0));
  }
}

/// The last rank makes no Ferry call. The others make one sum among themselves.
void last_rank_abstains() {
  const bool abstains = support::world_rank() == support::world_size() - 1;
  MPI_Comm some = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, abstains ? MPI_UNDEFINED : 0, 0, &some);
  if (!abstains) {
    sum(wrap(some, FERRY_OWNED), 10);
  }
}

long peak_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

/// Rank 1 makes 100,000 barriers by itself on each of two threads, and prints how its memory grew.
void many_calls() {
  check(ferry_barrier(wrap(MPI_COMM_WORLD).get()));
  if (support::world_rank() == 1) {
    const auto barriers = [](MPI_Comm alone) {
      const Handle comm = wrap(alone, FERRY_OWNED);
      for (int call = 0; call < 100000; ++call) {
        check(ferry_barrier(comm.get()));
      }
    };
    MPI_Comm first = MPI_COMM_NULL;
    MPI_Comm second = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_SELF, &first);
    MPI_Comm_dup(MPI_COMM_SELF, &second);
    const long before = peak_kilobytes();
    std::thread other(barriers, second);
    barriers(first);
    other.join();
    std::printf("grew by %ld kB\n", peak_kilobytes() - before);
  }
}

void sum_then_abort() {
  sum(wrap(MPI_COMM_WORLD), 10);
  ferry_abort(4);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> scenarios{{"known_calls", known_calls},
                                                    {"last_rank_abstains", last_rank_abstains},
                                                    {"many_calls", many_calls},
                                                    {"sum_then_abort", sum_then_abort}};
  const auto scenario = scenarios.at(argc == 2 ? argv[1] : "");
  const int threads = scenario == many_calls ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, threads, &provided);
  scenario();
  MPI_Finalize();
}
