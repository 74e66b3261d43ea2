#include "harness/measure.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace bench {
namespace {

/// Longer batches are not repeated, and their cases get half the rounds.
constexpr double kLongBatchSeconds = 0.008;
constexpr int kMostTries = 4;

long preemptions() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nivcsw;
}

struct Timing {
  double seconds;  // Of the slowest rank.
  bool preempted;
};

Timing time_calls(Job& job, const Case& one, const Method& method, Step step, int calls) {
  job.root = 0;
  const long preemptions_before = preemptions();
  MPI_Barrier(job.mpi);
  const double start = MPI_Wtime();
  for (int call = 0; call < calls; ++call) {
    if (one.fresh) {
      job.renew_outputs();
    }
    step(job);
    if (method.touch) {
      job.touch();
    }
    ++job.calls;
    job.root = job.root + 1 == job.size ? 0 : job.root + 1;
  }
  std::array<double, 2> most{MPI_Wtime() - start,
                             static_cast<double>(preemptions() - preemptions_before)};
  MPI_Allreduce(MPI_IN_PLACE, most.data(), most.size(), MPI_DOUBLE, MPI_MAX, job.mpi);
  return {most[0], most[1] > 0};
}

/// One time slice given to another process outweighs a short batch, so such a batch is repeated.
double time_batch(Job& job, const Case& one, const Method& method, Step step, int calls) {
  Timing timing = time_calls(job, one, method, step, calls);
  for (int tries = 1; tries < kMostTries && timing.preempted && timing.seconds < kLongBatchSeconds;
       ++tries) {
    timing = time_calls(job, one, method, step, calls);
  }
  return timing.seconds;
}

struct Batch {
  int calls;
  double seconds;
};

Batch calibrate(Job& job, const Case& one, const Method& method) {
  constexpr double kMostGrowth = 16;
  for (int calls = 1;;) {
    double seconds = time_batch(job, one, method, one.steps[kMpi], calls);
    if (seconds >= method.batch_seconds && seconds < 2 * kLongBatchSeconds) {
      // One stall must not settle on a batch that is too short to time.
      seconds = std::min(seconds, time_batch(job, one, method, one.steps[kMpi], calls));
    }
    if (seconds >= method.batch_seconds) {
      return {calls, seconds};
    }
    const double growth = std::min(kMostGrowth, 1.2 * method.batch_seconds / seconds);
    calls = static_cast<int>(std::ceil(calls * growth));
  }
}

}  // namespace

void prepare(Job& job, const Case& one, const Method& method) {
  job.begin(*one.element, one.count, method.seed);
  one.operation->prepare(job);
}

void compare_results(Job& job, Case& one) {
  const auto digest_of = [&](Step step) {
    job.root = 0;
    job.clear_outputs();
    step(job);
    return job.digest();
  };
  const std::uint64_t expected = digest_of(one.steps[kMpi]);
  for (const Side side : {kC, kCpp, kBoost}) {
    if (one.steps[side] != nullptr && digest_of(one.steps[side]) != expected) {
      one.differs = true;
    }
  }
}

void time_rounds(Job& job, Case& one, const Method& method, int rounds) {
  std::vector<Side> order;
  for (const Side side : {kMpi, kC, kCpp, kBoost}) {
    if (one.steps[side] != nullptr) {
      order.push_back(side);
    }
  }
  const Batch batch = calibrate(job, one, method);
  if (batch.seconds > kLongBatchSeconds) {
    rounds = std::max(1, rounds / 2);
  }
  // The side before leaves the caches in its own pattern; a few calls wash that out.
  const int warm_up_calls = batch.calls < 4 ? 0 : std::max(job.size, batch.calls / 16);
  for (int round = 0; round < rounds; ++round) {
    for (const Side side : order) {
      time_calls(job, one, method, one.steps[side], warm_up_calls);
      const double seconds = time_batch(job, one, method, one.steps[side], batch.calls);
      one.seconds[side].push_back(seconds / batch.calls);
    }
    std::reverse(order.begin(), order.end());
  }
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double ratio(const Case& one, Side side, Side baseline) {
  std::vector<double> ratios(std::min(one.seconds[side].size(), one.seconds[baseline].size()));
  for (std::size_t round = 0; round < ratios.size(); ++round) {
    ratios[round] = one.seconds[baseline][round] / one.seconds[side][round];
  }
  return median(ratios);
}

}  // namespace bench
