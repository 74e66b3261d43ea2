#include <gtest/gtest.h>
#include <mpi.h>

#include "support/world.hpp"

// Registered as a run that must fail.
TEST(Harness, FailsOnTheLastRank) { EXPECT_NE(support::world_rank(), support::world_size() - 1); }

TEST(Harness, HasThreadMultiple) {
  int level = 0;
  MPI_Query_thread(&level);
  EXPECT_EQ(level, MPI_THREAD_MULTIPLE);
}
