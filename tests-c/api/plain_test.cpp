// Ordinary MPI messages, and non-blocking calls.
#include <mpi.h>

#include <string>
#include <utility>
#include <vector>

#include "checks.hpp"

namespace api {
namespace {

using Plain = Api;

TEST_F(Plain, MessagesMatchRawMpi) {
  const ferry::Comm wrapped(MPI_COMM_WORLD);
  auto send = wrapped.start_send(Ints{rank, 7}, next, ferry::Tag{3});
  Ints got(2);
  MPI_Recv(got.data(), 2, MPI_INT, previous, 3, wrapped.mpi(), MPI_STATUS_IGNORE);
  EXPECT_EQ(got, (Ints{previous, 7}));
  EXPECT_EQ(send.wait(), (Ints{rank, 7}));

  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(got.data(), 2, MPI_INT, previous, 4, MPI_COMM_WORLD, &request);
  MPI_Status status;
  EXPECT_EQ(wrapped.receive<Ints>(MPI_ANY_SOURCE, ferry::Tag{4}, &status), (Ints{rank, 7}));
  EXPECT_EQ(status.MPI_SOURCE, next);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST_F(Plain, AReceiveIsCutToWhatCame) {
  auto receive = comm.start_receive(Ints(10), previous, ferry::Tag{0});
  comm.send(Ints{rank, 1}, next, ferry::Tag{0});
  while (!receive.ready()) {
  }
  EXPECT_EQ(receive.wait(), (Ints{previous, 1}));
  EXPECT_TRUE(fails(FERRY_ERR_STATE, "already", [&] { receive.wait(); }));
}

TEST_F(Plain, AValueRefusesAnEmptyMessage) {
  const auto send = comm.start_send(Ints(), next, ferry::Tag{0});
  EXPECT_TRUE(fails(FERRY_ERR_MISMATCH, "size 1",
                    [&] { (void)comm.receive<int>(previous, ferry::Tag{0}); }));
}

TEST_F(Plain, ShortStringsSurviveAMoveOfTheirCall) {
  std::vector<ferry::Pending<std::string>> receives;
  for (int tag = 0; tag < 9; ++tag) {
    // NOLINTNEXTLINE(performance-inefficient-vector-operation): growing is what moves them
    receives.push_back(comm.start_receive(std::string(1, '?'), previous, ferry::Tag{tag}));
  }
  std::string got;
  for (int tag = 0; tag < 9; ++tag) {
    comm.send(std::to_string(tag), next, ferry::Tag{tag});
    got += receives.at(static_cast<std::size_t>(tag)).wait();
  }
  EXPECT_EQ(got, "012345678");
}

TEST_F(Plain, DroppingASendDeliversItAndDroppingAReceiveCancelsIt) {
  (void)comm.start_receive(0, previous, ferry::Tag{1});
  comm.barrier();
  auto receive = comm.start_receive(Ints(100'000), previous, ferry::Tag{1});
  (void)comm.start_send(Ints(100'000, rank), next, ferry::Tag{1});
  EXPECT_TRUE(receive.wait() == Ints(100'000, previous));
}

TEST_F(Plain, CollectivesOverlap) {
  auto barrier = comm.start_barrier();
  auto shared = comm.start_broadcast(Ints{rank}, last);
  auto largest = comm.start_all_reduce(rank, ferry::max);
  auto all = comm.start_all_gather(rank);
  auto with_state =
      comm.start_all_reduce(Ints{1}, [extra = Ints{10}](int a, int b) { return a + b + extra[0]; });
  EXPECT_EQ(with_state.wait(), Ints{size + 10 * last});
  EXPECT_EQ(all.wait(), for_each_rank([](int r) { return r; }));
  EXPECT_EQ(largest.wait(), last);
  EXPECT_EQ(shared.wait(), Ints{last});
  barrier.wait();
}

TEST_F(Plain, TheGuardLeavesAnMpiThatItDidNotStart) {
  { const ferry::Environment guard; }
  int ended = 1;
  MPI_Finalized(&ended);
  EXPECT_EQ(ended, 0);
}

}  // namespace
}  // namespace api
