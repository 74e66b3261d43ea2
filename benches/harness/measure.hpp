// Runs the sides of a case in turn, so that drift in the machine hits them alike.
#pragma once

#include <vector>

#include "harness/plan.hpp"

namespace bench {

struct Method {
  std::uint64_t seed;
  bool touch;
  /// A side repeats its call for at least this long in each round.
  double batch_seconds;
};

/// Collective. Fills the job with the case's data.
void prepare(Job& job, const Case& one, const Method& method);

/// Collective. Runs each side once, and notes whether any result differs from MPI's.
void compare_results(Job& job, Case& one);

/// Collective. Adds up to `rounds` timings of each side, fewer if calls are slow.
void time_rounds(Job& job, Case& one, const Method& method, int rounds);

double median(std::vector<double> values);

/// How many times faster `side` is than `baseline`: the median over the rounds that both ran.
double ratio(const Case& one, Side side, Side baseline = kMpi);

}  // namespace bench
