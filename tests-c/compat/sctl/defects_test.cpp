// Inputs on which SCTL's own Comm goes wrong. Two ranks.
#include <cstdlib>
#include <functional>
#include <memory>
#include <string>

#include "vectors.hpp"

namespace sctl {
namespace {

class Defects : public testing::Test {
 protected:
  Longs pick(const Longs& first, const Longs& second) const {
    return comm.Rank() == 0 ? first : second;
  }

  Comm comm = Comm::World();
};

void expect_error(const std::function<void()>& call, const std::string& text) {
  try {
    call();
    ADD_FAILURE() << "no error";
  } catch (const std::runtime_error& error) {
    EXPECT_NE(std::string(error.what()).find(text), std::string::npos) << error.what();
  }
}

TEST_F(Defects, PartitionWKeepsTheRecordsOfWeightlessLastRanks) {
  Vector<Long> items = make(pick({10, 11}, {20, 21}));
  const Vector<Long> weights = make(pick({1, 1}, {0, 0}));
  comm.PartitionW(items, &weights);
  EXPECT_EQ(values(items), pick({10}, {11, 20, 21}));
}

TEST_F(Defects, PartitionWTakesHugeWeights) {
  Vector<Long> items = make(pick({10, 11}, {20, 21}));
  const Vector<Long> weights = make(Longs(2, 0x1000000000000000));
  comm.PartitionW(items, &weights);
  EXPECT_EQ(values(items), pick({10, 11}, {20, 21}));
}

TEST_F(Defects, PartitionSKeepsKeysBelowTheFirstSplitter) {
  Vector<Long> items = make(pick({1, 5, 9}, {2, 6, 8}));
  comm.PartitionS(items, pick({4}, {7})[0]);
  EXPECT_EQ(values(items), pick({1, 5, 2, 6}, {9, 8}));
}

TEST_F(Defects, PartitionNRefusesTotalsThatDoNotDivide) {
  Vector<Long> items = make(pick({1, 2, 3}, {4, 5}));
  expect_error([&] { comm.PartitionN(items, 1); }, "5 values of all ranks do not divide into 2");
  EXPECT_EQ(values(items), pick({1, 2, 3}, {4, 5}));
}

TEST_F(Defects, ScatterForwardRefusesAnIndexThatIsNoPermutation) {
  Vector<Long> items = make(pick({10, 11}, {20, 21}));
  expect_error([&] { comm.ScatterForward(items, make(pick({0, 0}, {0, 1}))); }, "no permutation");
  EXPECT_EQ(values(items), pick({10, 11}, {20, 21}));
}

TEST_F(Defects, ScatterReverseTakesItsSizeInValues) {
  Vector<Long> items = make(pick({1, 2, 3, 4}, {5, 6, 7, 8}));
  comm.ScatterReverse(items, make(pick({0, 1}, {2, 3})), pick({6}, {2})[0]);
  EXPECT_EQ(values(items), pick({1, 2, 3, 4, 5, 6}, {7, 8}));
}

// NOLINTBEGIN(cert-msc*,concurrency-mt-unsafe): rand is what this test is about.
TEST_F(Defects, SortsLeaveRandAlone) {
  std::srand(42);
  const int first = std::rand();
  std::srand(42);
  Vector<Long> items = make(pick({4, 1}, {3, 2}));
  comm.HyperQuickSort(items, items);
  comm.SortScatterIndex(items, items);
  EXPECT_EQ(std::rand(), first);
}
// NOLINTEND(cert-msc*,concurrency-mt-unsafe)

TEST_F(Defects, HugeMessageArrivesWhole) {
  const Long count = 0x100000003;
  const std::unique_ptr<char, void (*)(void*)> memory(static_cast<char*>(std::calloc(count, 1)),
                                                      std::free);
  const Iterator<char> bytes = Ptr2Itr<char>(memory.get(), count);
  const Longs marked{0, 3, count / 2, count - 4, count - 1};
  if (comm.Rank() == 0) {
    for (const Long position : marked) {
      bytes[position] = 'x';
    }
    comm.Wait(comm.Isend<char>(bytes, count, 1));
  } else {
    ferry_prepare_buffer(memory.get(), count);
    comm.Wait(comm.Irecv<char>(bytes, count, 0));
  }
  for (const Long position : marked) {
    EXPECT_EQ(bytes[position], 'x') << position;
  }
}

TEST_F(Defects, InnerMessagesDoNotMeetTheCallersOnTagZero) {
  Vector<Long> items = make(pick({1}, {}));
  Vector<Long> message = make(pick({99}, {0}));
  void* request = comm.Rank() == 1 ? comm.Irecv<Long>(message.begin(), 1, 0) : nullptr;
  comm.PartitionN(items, comm.Rank());
  comm.Wait(comm.Rank() == 0 ? comm.Isend<Long>(message.begin(), 1, 1) : request);
  EXPECT_EQ(values(message), Longs{99});
  EXPECT_EQ(values(items), pick({}, {1}));
}

TEST_F(Defects, SelfAssignmentChangesNothing) {
  MPI_Comm before = comm.GetMPI_Comm();
  const Comm& same = comm;
  comm = same;
  EXPECT_EQ(comm.GetMPI_Comm(), before);
  comm.Barrier();
}

// The process fails if the destructor does.
TEST_F(Defects, ACommMayOutliveMpi) {
  static const Comm late(comm);
  EXPECT_EQ(late.Size(), 2);
}

TEST_F(Defects, MessagesStayPlainMpiOnADuplicate) {
  int relation = MPI_UNEQUAL;
  MPI_Comm_compare(comm.GetMPI_Comm(), MPI_COMM_WORLD, &relation);
  EXPECT_EQ(relation, MPI_CONGRUENT);
  const int peer = 1 - static_cast<int>(comm.Rank());
  const Vector<Long> sent = make({comm.Rank()});
  void* request = comm.Isend<Long>(sent.begin(), 1, peer, 5);
  Long got = -1;
  MPI_Recv(&got, 1, MPI_INT64_T, peer, 5, comm.GetMPI_Comm(), MPI_STATUS_IGNORE);
  comm.Wait(request);
  EXPECT_EQ(got, peer);
}

}  // namespace
}  // namespace sctl
