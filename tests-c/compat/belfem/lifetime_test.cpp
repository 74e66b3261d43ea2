// The start and end of a job. Each test needs a process of its own.
#include "samples.hpp"

belfem::Communicator gComm;

namespace belfem {
namespace {

TEST(Lifetime, TheFirstCallMayInvolveTwoRanksOnly) {
  EXPECT_RAISES(comm_barrier(), "init()");
  EXPECT_NO_THROW(comm_drain_check("before init"));
  gComm.init();

  int got = 0;
  if (comm_rank() == 0) {
    send(1, 1);
    send(2, 1);
  } else if (comm_rank() == 1) {
    receive(got);
    EXPECT_EQ(got, 1);
  }
  // The other ranks have not called Ferry yet, and cannot before ranks 0 and 1 get here.
  MPI_Barrier(MPI_COMM_WORLD);

  // The second message was sent before the lane was set up, and must not be overtaken.
  comm_barrier();
  if (comm_rank() == 0) {
    send(3, 1);
  } else if (comm_rank() == 1) {
    for (const int expected : {2, 3}) {
      receive(got);
      EXPECT_EQ(got, expected);
    }
  }

  gComm.finalize();
  EXPECT_RAISES(broadcast(got), "finalize()");
}

// Registered as a run that must fail. Rank 0 would wait for ever.
TEST(Lifetime, AbortEndsEveryRank) {
  gComm.init();
  if (comm_rank() == 1) {
    std::fputs("rank 1 gives up\n", stderr);
    comm_abort(3);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace
}  // namespace belfem
