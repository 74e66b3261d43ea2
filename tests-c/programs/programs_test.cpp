// Random programs, correct and broken. TEST_PROGRAMS sets how many, and TEST_SEED the first.
#include <cstdio>

#include "model/checks.hpp"
#include "model/closing.hpp"
#include "program.hpp"
#include "support/world.hpp"

namespace model {
namespace {

bool on_any_rank(bool mine) {
  int any = static_cast<int>(mine);
  MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return any != 0;
}

/// What Ferry prints about a communicator at its end.
std::string printed_on_freeing(Comm comm) {
  testing::internal::CaptureStderr();
  comm = Comm(nullptr);
  const bool ended = freed_lanes_are_unmapped();
  std::string printed = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(ended);
  return printed;
}

/// Returns whether Ferry reported an error.
bool check_program(int seed, bool broken) {
  Comm comm = Comm::fresh();
  // Ferry cannot see into MPI's collectives, so a program that breaks one may do anything.
  const Collectives collectives = comm.lane().collectives ? Collectives::kOnLane
                                  : broken                ? Collectives::kNone
                                                          : Collectives::kByMpi;
  Random random(pair_seed(seed, comm.size(), 0));
  Program program = correct_program(random, comm.size(), collectives);
  const std::string mutation = broken ? mutate(random, program) : "unchanged";
  SCOPED_TRACE("TEST_SEED=" + std::to_string(seed) + ", " + mutation);

  Run result = run(comm, program, collectives);
  result.report += printed_on_freeing(std::move(comm));
  const bool reported = on_any_rank(!result.report.empty());
  EXPECT_EQ(result.wrong_result, "");
  if (!broken || is_consistent(program)) {
    EXPECT_EQ(result.report, "");
  } else {
    EXPECT_TRUE(reported);
  }
  if (on_any_rank(testing::Test::HasFailure())) {
    ADD_FAILURE() << (support::world_rank() == 0 ? describe(program) : "see rank 0");
  }
  return reported;
}

/// Returns how many programs Ferry reported.
int check_programs(bool broken) {
  const int first = number_from_environment("TEST_SEED", 1);
  const int count = number_from_environment("TEST_PROGRAMS", 30);
  int reported = 0;
  for (int seed = first; seed < first + count && !testing::Test::HasFailure(); ++seed) {
    reported += static_cast<int>(check_program(seed, broken));
  }
  if (support::world_rank() == 0 && !testing::Test::HasFailure()) {
    std::printf("%d programs, %d reported\n", count, reported);
  }
  return reported;
}

TEST(Programs, CorrectOnesMatchTheModelAndRaiseNothing) { EXPECT_EQ(check_programs(false), 0); }

TEST(Programs, BrokenOnesAreReportedAndGiveNoWrongResult) { EXPECT_GT(check_programs(true), 0); }

}  // namespace
}  // namespace model
