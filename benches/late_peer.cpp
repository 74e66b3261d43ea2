// Shows whether one late rank holds up the others, while the root sends to or receives from all.
#include <chrono>
#include <stdexcept>
#include <thread>

#include "harness/measure.hpp"
#include "harness/report.hpp"
#include "harness/table.hpp"
#include "modes.hpp"

namespace bench {
namespace {

constexpr std::chrono::duration<double> kLateness(0.25);
constexpr int kLateRank = 1;

/// Seconds until the last punctual peer is done.
double punctual_seconds(Job& job, Step step) {
  MPI_Barrier(job.mpi);
  const double start = MPI_Wtime();
  if (job.rank == kLateRank) {
    std::this_thread::sleep_for(kLateness);
  }
  step(job);
  double seconds = job.rank > kLateRank ? MPI_Wtime() - start : 0;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, job.mpi);
  return seconds;
}

}  // namespace

bool run_late_peer(Job& job, Options options) {
  if (job.size <= kLateRank + 1) {
    throw std::invalid_argument("--late-peer needs at least 3 ranks");
  }
  options.only = {"=share", "=distribute", "=collect", "_ranges"};
  if (options.sizes.empty()) {
    options.sizes = {64 * kKiB, 4 * kMiB};
  }

  bool passed = true;
  Table table({"Rank 1 is " + time_text(kLateness.count()) + " late", "Others done, MPI",
               "Others done, Ferry", "Held up"});
  for (const Case& one : plan_cases(options, job.size)) {
    prepare(job, one, {options.seed, false, 0});
    const double mpi = punctual_seconds(job, one.steps[kMpi]);
    const double ferry = punctual_seconds(job, one.steps[kC]);
    const bool held_up = ferry > kLateness.count();
    passed = passed && !held_up;
    table.add({describe(one), time_text(mpi), time_text(ferry), held_up ? "yes" : "no"});
  }
  if (job.rank == 0) {
    table.print();
  }
  return passed;
}

}  // namespace bench
