// When the system refuses part of the lane, the same results come by another route.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstddef>

#include "faults.hpp"
#include "model/checks.hpp"
#include "model/closing.hpp"
#include "model/usage.hpp"
#include "support/world.hpp"

namespace model {
namespace {

using faults::Fault;

Fault only_on(int rank, Fault fault) {
  return support::world_rank() == rank ? fault : Fault::kNone;
}

void expect_a_hit() {
  int hits = faults::hits();
  MPI_Allreduce(MPI_IN_PLACE, &hits, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_GT(hits, 0);
}

/// A pair starts with the ring, and tries a direct copy only after a few large messages.
void repeat_large_messages(const Comm& comm) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    pass_on(comm, bytes_message(3 * kMiB, seed));
    pass_on(comm, {FERRY_MATRIX, kInt64, 9001, 7, seed}, 1, 2);
  }
}

void expect_no_lane(const Comm& comm) {
  EXPECT_FALSE(comm.lane().collectives);
  EXPECT_STRNE(comm.lane().reason, "");
  exercise(comm);
}

class Denial : public testing::Test {
 protected:
  void SetUp() override {
    if (!Comm::fresh().lane().direct_copies) {
      GTEST_SKIP() << "this system denies direct copies already";
    }
  }
};

TEST_F(Denial, OfDirectCopiesOnOneRank) {
  for (const int rank : {0, 1}) {
    const faults::Injected injected(only_on(rank, Fault::kCopiesDenied));
    const Comm comm = Comm::fresh();
    EXPECT_TRUE(comm.lane().collectives);
    EXPECT_TRUE(comm.rank() != rank || !comm.lane().direct_copies);
    exercise(comm);
    expect_a_hit();
  }
}

TEST_F(Denial, OfCopiesAfterSetUp) {
  for (const Fault fault : {Fault::kCopiesDenied, Fault::kWritesDenied, Fault::kCopiesShort,
                            Fault::kCopiesFailHalfway}) {
    for (const bool everywhere : {false, true}) {
      SCOPED_TRACE("fault " + std::to_string(static_cast<int>(fault)));
      const Comm comm = Comm::fresh();
      const faults::Injected injected(everywhere ? fault : only_on(1, fault));
      repeat_large_messages(comm);
      exercise(comm);
      if (fault != Fault::kWritesDenied) {  // A receiver may be quick enough to read it all.
        expect_a_hit();
      }
    }
  }
}

TEST_F(Denial, OfSharedMemory) {
  const faults::Injected injected(Fault::kNoMemfd);
  expect_no_lane(Comm::fresh());
  expect_a_hit();
}

TEST_F(Denial, OfSpaceOnOneRank) {
  const faults::Injected injected(only_on(1, Fault::kNoSpace));
  const Comm comm = Comm::fresh();
  expect_no_lane(comm);
  expect_a_hit();
  EXPECT_TRUE(freed_lanes_are_unmapped());
}

/// Growing a file past its limit raises SIGXFSZ, which would end the job.
TEST_F(Denial, ByALimitOnOpenFilesOrFileSize) {
  for (const auto resource : {RLIMIT_NOFILE, RLIMIT_FSIZE}) {
    for (const int rank : {0, 2}) {
      rlimit usual{};
      getrlimit(resource, &usual);
      const rlimit none{0, usual.rlim_max};
      EXPECT_EQ(setrlimit(resource, support::world_rank() == rank ? &none : &usual), 0);
      const Comm comm = Comm::fresh();
      setrlimit(resource, &usual);
      exercise(comm);
    }
  }
}

TEST(Seccomp, DeniesDirectCopiesOnOneRank) {
  std::array<sock_filter, 5> filter{{
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
      {BPF_JMP | BPF_JEQ | BPF_K, 2, 0, SYS_process_vm_readv},
      {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, SYS_process_vm_writev},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM},
  }};
  const sock_fprog program{filter.size(), filter.data()};
  if (support::world_rank() == 1) {
    EXPECT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    EXPECT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
  }
  const Comm comm = Comm::fresh();
  EXPECT_EQ(comm.lane().neighbours, comm.last());
  EXPECT_TRUE(comm.rank() != 1 || !comm.lane().direct_copies);
  exercise(comm);
}

// Registered as a run that must end, and fail.
TEST(Killed, InTheMiddleOfALargeCopy) {
  const Comm comm = Comm::fresh();
  const faults::Injected injected(only_on(1, Fault::kKilledHalfway));
  for (int round = 0; round < 10; ++round) {
    repeat_large_messages(comm);
  }
}

}  // namespace
}  // namespace model
