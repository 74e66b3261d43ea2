// Ferry's benchmarks. `--help` lists the options, and docs/figures.md explains the method.
#include <ferry/ferry.hpp>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "harness/plan.hpp"
#include "harness/table.hpp"
#include "modes.hpp"

namespace bench {
namespace {

void list_operations() {
  Table table({"Operation", "Group", "Largest block", "C++", "Boost.MPI"});
  for (const Operation& operation : all_operations()) {
    table.add({std::string(operation.name), std::string(name_of(operation.group)),
               size_text(operation.range.largest), operation.cpp != nullptr ? "yes" : "",
               boost_step(operation.name) != nullptr ? "yes" : ""});
  }
  table.print();
}

bool run(Job& job, const Options& options) {
  if (options.mode == Mode::kHelp || options.mode == Mode::kList) {
    if (job.rank == 0) {
      options.mode == Mode::kList ? list_operations() : void(std::fputs(kUsage, stdout));
    }
    return true;
  }
  if (job.size < 2) {
    throw std::invalid_argument("needs at least 2 ranks");
  }
  switch (options.mode) {
    case Mode::kCheck:
      return run_check(job, options);
    case Mode::kCount:
      return run_count(job, options);
    case Mode::kLatePeer:
      return run_late_peer(job, options);
    default:
      return run_timing(job, options);
  }
}

int run_on_world(int argc, char** argv) {
  const ferry::Comm world;
  Job job(world);
  try {
    return run(job, parse_options(argc, argv)) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::invalid_argument& error) {
    if (job.rank == 0) {
      std::fprintf(stderr, "bench: %s\n", error.what());
    }
    return 2;
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int status = EXIT_FAILURE;
  try {
    status = bench::run_on_world(argc, argv);
  } catch (const std::exception& error) {
    bench::fail(error.what());
  }
  MPI_Finalize();
  return status;
}
