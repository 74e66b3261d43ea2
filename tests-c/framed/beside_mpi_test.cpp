// Framed messages and the caller's own MPI calls do not get in each other's way. Two ranks.
#include "model/checks.hpp"
#include "model/usage.hpp"

namespace model {
namespace {

TEST(BesideMpi, LentTagsNeedNoCollectiveCall) {
  const Comm comm = Comm::with_lent_tags();
  for (const std::int64_t bytes : sizes_around_powers_of_two(kMiB)) {
    pass_on(comm, bytes_message(bytes));
  }
  EXPECT_EQ(comm.lane().neighbours, 0);
}

TEST(BesideMpi, BothRanksMaySendFirstBeforeSetUp) {
  const Comm comm = Comm::with_lent_tags();
  for (const Verb verb : {Verb::kSend, Verb::kReceive}) {
    EXPECT_TRUE(matches_model(comm, Transfer{verb, bytes_message(64 * kMiB), comm.next()}));
  }
}

TEST(BesideMpi, OrderHoldsAcrossSetUp) {
  const Comm comm = Comm::with_lent_tags();
  for (int value = 0; value < 6; ++value) {
    EXPECT_TRUE(ok(send_value(comm, value, comm.next())));
    if (value == 2) {
      EXPECT_TRUE(ok(ferry_comm_set_up(comm)));
    }
  }
  for (int wanted = 0; wanted < 6; ++wanted) {
    int value = -1;
    EXPECT_TRUE(ok(receive_value(comm, value, comm.previous())));
    EXPECT_EQ(value, wanted);
  }
}

TEST(BesideMpi, MessagesOnOtherTagsAreLeftAlone) {
  const Comm comm = Comm::with_lent_tags();
  const int sent = 77;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(&sent, 1, MPI_INT, comm.next(), 1, ferry_comm_mpi(comm), &request);
  exercise(comm);
  int received = 0;
  MPI_Recv(&received, 1, MPI_INT, comm.previous(), 1, ferry_comm_mpi(comm), MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, sent);
}

TEST(BesideMpi, AStrayMessageOnALentTagIsAnErrorAndNoData) {
  const Comm comm = Comm::with_lent_tags();
  const std::array<double, 3> stray{1, 2, 3};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(stray.data(), 3, MPI_DOUBLE, comm.next(), 40, ferry_comm_mpi(comm), &request);
  double value = 0;
  EXPECT_TRUE(fails(receive_value(comm, value, comm.previous()), FERRY_ERR_MISMATCH, {"tag 40"}));
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  pass_on(comm, bytes_message(8));
}

TEST(BesideMpi, ASmallSendReturnsBeforeItsReceiveStarts) {
  for (const Comm& comm : {Comm::with_lent_tags(), Comm::fresh()}) {
    for (const std::int64_t bytes : {0, 8, 1000, 3900, 4000}) {
      EXPECT_TRUE(matches_model(comm, Transfer{Verb::kSend, bytes_message(bytes), comm.next()}));
      MPI_Barrier(MPI_COMM_WORLD);
      EXPECT_TRUE(matches_model(comm, Transfer{Verb::kReceive, bytes_message(bytes), comm.next()}));
    }
  }
}

TEST(BesideMpi, AReturnedSendNeedsNoFurtherCallByTheSender) {
  const Comm comm = Comm::fresh();
  const Verb verb = comm.rank() == 0 ? Verb::kSend : Verb::kReceive;
  for (const std::int64_t bytes : {100, 9000, 3 << 20}) {
    for (std::int64_t sent = 0; sent < 2 * kMiB; sent += bytes) {
      EXPECT_TRUE(matches_model(comm, Transfer{verb, bytes_message(bytes, sent), comm.next()}));
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

TEST(BesideMpi, APendingRawSendCompletesWhileItsRankWaitsInFerry) {
  const Comm comm = Comm::fresh();
  // A strided type moves in fragments, which only the sender's own progress can push.
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Type_vector(1 << 16, 4, 8, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  for (const bool in_barrier : {false, true}) {
    std::vector<int> raw(1 << 19, comm.rank() == 0 ? 5 : 0);
    int token = 0;
    if (comm.rank() == 0) {
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Isend(raw.data(), 1, strided, 1, 0, MPI_COMM_WORLD, &request);
      EXPECT_TRUE(ok(in_barrier ? ferry_barrier(comm) : receive_value(comm, token, 1)));
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
      MPI_Recv(raw.data(), 1, strided, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      EXPECT_TRUE(ok(in_barrier ? ferry_barrier(comm) : send_value(comm, token, 0)));
      EXPECT_EQ(std::count(raw.begin(), raw.end(), 5), 1 << 18);
    }
  }
  MPI_Type_free(&strided);
}

}  // namespace
}  // namespace model
