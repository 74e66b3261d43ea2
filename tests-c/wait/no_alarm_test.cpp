// Long waits that are no deadlock. Three ranks, with MPI_THREAD_MULTIPLE.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "model/checks.hpp"
#include "model/usage.hpp"

namespace model {
namespace {

constexpr std::uint32_t kSerial = FERRY_PRIVATE | FERRY_SERIAL_CALLS;

/// By default, ten times the patience that these tests run with.
void outwait(int milliseconds = 200) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

void expect_token(const Comm& comm, int from) {
  int token = -1;
  EXPECT_TRUE(ok(receive_value(comm, token, from)));
  EXPECT_EQ(token, from);
}

void send_token(const Comm& comm, int to) { EXPECT_TRUE(ok(send_value(comm, comm.rank(), to))); }

/// Rank 0 does `first` while the others wait for it in a chain, and then waits for the chain.
template <class First>
void pass_token_after(const Comm& comm, First first) {
  if (comm.rank() == 0) {
    first();
    send_token(comm, comm.next());
    expect_token(comm, comm.previous());
  } else {
    expect_token(comm, comm.previous());
    send_token(comm, comm.next());
  }
}

TEST(NoAlarm, APeerThatComputes) {
  const Comm comm = Comm::fresh(kSerial);
  pass_token_after(comm, [] { outwait(); });
  if (comm.rank() == 1) {
    outwait();
  }
  EXPECT_TRUE(ok(ferry_barrier(comm)));
}

TEST(NoAlarm, APeerThatSitsInRawMpi) {
  const Comm comm = Comm::fresh(kSerial);
  if (comm.rank() == 0) {
    expect_token(comm, 1);
  } else if (comm.rank() == 1) {
    MPI_Recv(nullptr, 0, MPI_INT, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    send_token(comm, 0);
  } else {
    outwait();
    MPI_Send(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
  }
}

TEST(NoAlarm, ACycleThatAnotherThreadEnds) {
  const Comm comm = Comm::fresh();
  std::thread sender([&] {
    outwait();
    send_token(comm, comm.next());
  });
  expect_token(comm, comm.previous());
  sender.join();
}

TEST(NoAlarm, AWaitForItselfThatAnotherThreadEnds) {
  const Comm comm = Comm::fresh();
  std::thread sender([&] {
    outwait();
    send_token(comm, comm.rank());
  });
  expect_token(comm, comm.rank());
  sender.join();
}

TEST(NoAlarm, QuestionsThatOutliveTheirWait) {
  const Comm comm = Comm::fresh(kSerial);
  for (int round = 0; round < 8; ++round) {
    pass_token_after(comm, [&] { outwait(10 + 5 * round); });
  }
}

TEST(NoAlarm, ABlockedSendToARankInACollectiveIsTakenIn) {
  const Comm comm = Comm::fresh(kSerial);
  if (!comm.lane().collectives) {
    GTEST_SKIP() << "a rank inside MPI's collective takes nothing in";
  }
  EXPECT_TRUE(comm.rank() != 0 ||
              matches_model(comm, Transfer{Verb::kSend, bytes_message(kMiB), 2}));
  EXPECT_TRUE(ok(ferry_barrier(comm)));
  EXPECT_TRUE(comm.rank() != 2 ||
              matches_model(comm, Transfer{Verb::kReceive, bytes_message(kMiB), 0}));
}

TEST(NoAlarm, ABlockedSendOutsideACycleIsNotTakenIn) {
  const Comm comm = Comm::fresh(kSerial);
  Bytes data(48 * kMiB, 1);
  if (comm.rank() == 0) {
    EXPECT_TRUE(ok(send_items(comm, data, 1)));
  } else if (comm.rank() == 1) {
    EXPECT_LE(peak_growth([&] { expect_token(comm, 2); }), 16 * kMiB);
    EXPECT_TRUE(ok(receive_items(comm, data, 0)));
  } else {
    outwait();
    send_token(comm, 1);
  }
}

/// Rank 1 is stopped while it waits for rank 0, which then sends and closes an apparent cycle.
TEST(NoAlarm, AStoppedRankThatIsContinued) {
  const Comm comm = Comm::fresh(kSerial);
  const int stop_ms = number_from_environment("TEST_STOP_MS", 300);
  int stopped = getpid();
  MPI_Bcast(&stopped, 1, MPI_INT, 1, MPI_COMM_WORLD);
  std::thread waker;
  pass_token_after(comm, [&] {
    outwait(std::min(stop_ms, 2000));
    EXPECT_EQ(kill(stopped, SIGSTOP), 0);
    waker = std::thread([&] {
      outwait(stop_ms);
      EXPECT_EQ(kill(stopped, SIGCONT), 0);
    });
  });
  if (waker.joinable()) {
    waker.join();
  }
}

}  // namespace
}  // namespace model
