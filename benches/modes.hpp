// What the program can do. Each is collective, and returns whether it passed.
#pragma once

#include "harness/job.hpp"
#include "harness/options.hpp"

namespace bench {

bool run_timing(Job& job, const Options& options);
bool run_check(Job& job, const Options& options);
bool run_count(Job& world, Options options);
bool run_late_peer(Job& job, Options options);

}  // namespace bench
