// What the run takes place on, and how fast anything could be there.
#pragma once

#include "harness/job.hpp"

namespace bench {

struct Machine {
  bool one_node;
  bool crowded;  // Some node has more ranks than cores.
  int cores;
};

/// Collective.
Machine inspect_machine(const Job& job);

/// Prints the MPI, the ranks and the state of the lane on rank 0.
void print_setting(const Job& job, const Machine& machine);

/// Collective. Measures and prints a cache-line hand-over, and `memcpy` on every rank at once.
void print_limits(const Job& job, const Machine& machine);

}  // namespace bench
