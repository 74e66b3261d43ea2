// The shim in both modes with MPI. One file, because netgen's real headers are slow to compile.
#include "caller.hpp"

#include <numeric>
#include <thread>

namespace {

using namespace ngcore;
using caller::complaint_of;
using caller::items_of;
using caller::Vertex;
using caller::view_of;
using Ints = std::vector<int>;

constexpr int kTag = 210;

class World : public testing::Test {
 protected:
#if defined(NG_MPI_WRAPPER)
  static void SetUpTestSuite() { InitMPI(MPI_LIBRARY_PATH); }
#endif

  /// Keeps a test's wildcards from matching the messages of the next one.
  void TearDown() override { NG_MPI_Barrier(comm); }

  const NgMPI_Comm comm{NG_MPI_COMM_WORLD};
  const int rank = comm.Rank();
  const int size = comm.Size();
  const int last = size - 1;
  const int next = (rank + 1) % size;
  const int previous = (rank + last) % size;
};

using Communicator = World;
using Messages = World;
using Requests = World;
using Collectives = World;
using TrueSize = World;

template <class T, class = void>
constexpr bool kHasDatatype = false;
template <class T>
constexpr bool kHasDatatype<T, std::void_t<decltype(GetMPIType<T>())>> = true;

static_assert(kHasDatatype<float> && kHasDatatype<std::array<Vertex, 2>>);
static_assert(!kHasDatatype<Array<int>> && !kHasDatatype<std::string>);
// Python binds these, so they must have no overloads.
static_assert(std::is_same_v<decltype(&NgMPI_Comm::Rank), int (NgMPI_Comm::*)() const>);
static_assert(std::is_same_v<decltype(&NgMPI_Comm::Size), int (NgMPI_Comm::*)() const>);
static_assert(std::is_same_v<decltype(&NgMPI_Comm::Barrier), void (NgMPI_Comm::*)() const>);

const NgMPI_Comm made_before_mpi_started{NG_MPI_COMM_WORLD};

TEST_F(Communicator, IsInvalidWithoutMpiOrHandle) {
  for (const NgMPI_Comm& invalid :
       {NgMPI_Comm(), made_before_mpi_started, NgMPI_Comm(NG_MPI_COMM_NULL)}) {
    EXPECT_FALSE(invalid.ValidCommunicator());
    EXPECT_EQ(invalid.Rank(), 0);
    EXPECT_EQ(invalid.Size(), 1);
    EXPECT_THROW(invalid.operator NG_MPI_Comm(), NgMPI_Comm::InvalidCommException);
    EXPECT_THROW(invalid.Send("text", 0, kTag), NgMPI_Comm::InvalidCommException);
  }
}

TEST_F(Communicator, InvalidOneActsAsASingleRank) {
  const NgMPI_Comm invalid;
  invalid.Barrier();
  EXPECT_EQ(invalid.AllReduce(7, NG_MPI_SUM), 7);
  EXPECT_EQ(invalid.Reduce(7, NG_MPI_MAX), 7);
  Ints sent{5};
  Ints got{0};
  invalid.AllToAll(view_of(sent), view_of(got));
  EXPECT_EQ(got, sent);
  DynamicTable<int> rows(1);
  DynamicTable<int> received;
  rows.Add(0, 3);
  invalid.ExchangeTable(rows, received, kTag);
  EXPECT_EQ(items_of(received[0]), Ints{3});
}

TEST_F(Communicator, OneRankAloneMayWrapAHandle) {
  if (rank == last) {
    const NgMPI_Comm alone = static_cast<NG_MPI_Comm>(comm);
    EXPECT_TRUE(static_cast<NG_MPI_Comm>(alone) == NG_MPI_COMM_WORLD);
    EXPECT_EQ(alone.Rank(), last);
  }
  EXPECT_EQ(comm.AllReduce(1, NG_MPI_SUM), size);
}

TEST_F(Communicator, SubCommunicatorFollowsTheListAndNeedsOnlyItsRanks) {
  Ints reversed_without_first(last);
  std::iota(reversed_without_first.rbegin(), reversed_without_first.rend(), 1);
  if (rank != 0) {
    const NgMPI_Comm sub = comm.SubCommunicator(view_of(reversed_without_first));
    EXPECT_EQ(sub.Rank(), last - rank);
    EXPECT_EQ(sub.AllReduce(rank, NG_MPI_SUM), size * last / 2);
  }
}

TEST_F(Communicator, SubCommunicatorIsInvalidOnAnUnlistedRank) {
  Ints listed{last};
  EXPECT_EQ(comm.SubCommunicator(view_of(listed)).ValidCommunicator(), rank == last);
}

TEST_F(Communicator, SoleOwnerSurvivesSelfAssignmentAndTheEndOfMpi) {
  Ints everyone(size);
  std::iota(everyone.begin(), everyone.end(), 0);
  static NgMPI_Comm owner = comm.SubCommunicator(view_of(everyone));
  const NgMPI_Comm& same = owner;
  owner = same;
  NG_MPI_Barrier(owner);
  EXPECT_EQ(owner.AllReduce(2, NG_MPI_SUM), 2 * size);
}

TEST_F(Messages, WrappedSendsMatchRawReceives) {
  Array<double> values{1.5, 2.5 + rank};
  std::array<double, 2> got{};
  NG_MPI_Request request{};
  NG_MPI_Irecv(got.data(), 2, NG_MPI_DOUBLE, previous, kTag, comm, &request);
  comm.Send(values, next, kTag);
  NG_MPI_Wait(&request, NG_MPI_STATUS_IGNORE);
  EXPECT_EQ(got, (std::array<double, 2>{1.5, 2.5 + previous}));
}

TEST_F(Messages, RawIndexedSendSharesAnArrayWithAWrappedReceive) {
  Ints values{rank, -1, rank + 10, -1};
  Ints lengths{1, 1};
  Ints places{0, 2};
  NG_MPI_Datatype every_other{};
  NG_MPI_Type_indexed(2, lengths.data(), places.data(), NG_MPI_INT, &every_other);
  NG_MPI_Type_commit(&every_other);
  Ints got(2);
  Array<NG_MPI_Request> requests(2);
  requests[0] = comm.IRecv(view_of(got), previous, kTag);
  NG_MPI_Isend(values.data(), 1, every_other, next, kTag, comm, &requests[1]);
  MyMPI_WaitAll(requests);
  MyMPI_WaitAll(requests);  // The slots are null now.
  EXPECT_EQ(got, (Ints{previous, previous + 10}));
}

TEST_F(Messages, FlatArrayTakesAShorterMessage) {
  int value = rank;
  const NgMPI_Request sending = comm.ISend(value, next, kTag);
  Ints got{-1, -1};
  comm.Recv(view_of(got), previous, kTag);
  EXPECT_EQ(got, (Ints{previous, -1}));
}

TEST_F(Messages, StringsAndArraysAreResized) {
  for (const std::size_t length : {3, 70000, 0}) {
    std::vector<char> letters(length, static_cast<char>('a' + rank));
    Ints numbers(length, rank);
    NgMPI_Requests sending;
    sending += comm.ISend(view_of(letters), next, kTag);
    sending += comm.ISend(view_of(numbers), next, kTag + 1);
    std::string text = "stale text";
    ArrayMem<int, 4> got;
    comm.Recv(text, previous, kTag);
    comm.Recv(got, previous, kTag + 1);
    EXPECT_EQ(text, std::string(length, static_cast<char>('a' + previous)));
    EXPECT_EQ(items_of<int>(got), Ints(length, previous));
  }
}

TEST_F(Messages, WildcardReceiveGetsTheMessageThatItWasSizedFor) {
  constexpr int kRounds = 100;
  if (rank != 0) {
    Ints mine(50 * static_cast<std::size_t>(rank), rank);
    for (int round = 0; round < kRounds; ++round) {
      comm.Send(view_of(mine), 0, kTag + round % 3);
    }
    return;
  }
  Ints messages_from(size);
  for (int message = 0; message < kRounds * last; ++message) {
    Array<int> got;
    comm.Recv(got, NG_MPI_ANY_SOURCE, NG_MPI_ANY_TAG);
    const int source = got[0];
    EXPECT_EQ(items_of<int>(got), Ints(50 * static_cast<std::size_t>(source), source));
    ++messages_from.at(source);
  }
  EXPECT_EQ(Ints(messages_from.begin() + 1, messages_from.end()), Ints(last, kRounds));
}

TEST_F(Messages, CallersDatatypeSkipsItsLocalField) {
  std::vector<Vertex> mine{{1.0 + rank, 9}, {2.0 + rank, 9}};
  const NgMPI_Request sending = comm.ISend(view_of(mine), next, kTag);
  Array<Vertex> got;
  comm.Recv(got, previous, kTag);
  ASSERT_EQ(got.Size(), 2U);
  EXPECT_EQ(got[1].x, 2.0 + previous);
  EXPECT_EQ(got[1].local, -1);
}

TEST_F(Messages, StdArrayTravelsAsOneValue) {
  std::array<int, 3> mine{rank, 1, 2};
  const NgMPI_Request sending = comm.ISend(mine, next, kTag);
  std::array<int, 3> got{};
  comm.Recv(got, previous, kTag);
  EXPECT_EQ(got, (std::array<int, 3>{previous, 1, 2}));
}

TEST_F(Requests, MovedRequestIsWaitedForOnce) {
  int got = -1;
  int mine = rank;
  {
    NgMPI_Request first = comm.IRecv(got, previous, kTag);
    NgMPI_Request second = std::move(first);
    NgMPI_Requests list;
    list += std::move(second);
    const NgMPI_Requests copy = list;
    comm.Send(mine, next, kTag);
  }
  EXPECT_EQ(got, previous);
}

TEST_F(Requests, WaitAnyCountsInOrderOfAdding) {
  Ints got{-1, -1, -1};
  NgMPI_Requests receives;
  for (int slot = 0; slot < 3; ++slot) {
    receives += comm.IRecv(got[slot], previous, kTag + slot);
  }
  for (int slot : {2, 0, 1}) {
    comm.Send(slot, next, kTag + slot);
    EXPECT_EQ(receives.WaitAny(), slot);
    EXPECT_EQ(got[slot], slot);
    comm.Barrier();
  }
}

TEST_F(Requests, ResetForgetsWithoutWaiting) {
  int got = -1;
  int mine = rank;
  Array<NG_MPI_Request> raw(1);
  raw[0] = comm.IRecv(got, previous, kTag);
  {
    NgMPI_Requests list;
    list += raw[0];
    list.Reset();
  }
  comm.Send(mine, next, kTag);
  EXPECT_EQ(MyMPI_WaitAny(raw), 0);
  EXPECT_EQ(got, previous);
}

TEST_F(Requests, StayPendingAcrossCollectives) {
  Ints mine(300000, rank);
  Ints got(mine.size());
  NgMPI_Request receiving = comm.IRecv(view_of(got), NG_MPI_ANY_SOURCE, NG_MPI_ANY_TAG);
  EXPECT_EQ(comm.AllReduce(1, NG_MPI_SUM), size);
  // This send ends only if rank 1 keeps MPI going while it waits in the barrier.
  if (rank == 0) {
    comm.Send(view_of(mine), next, kTag);
  }
  comm.Barrier();
  if (rank != 0) {
    comm.Send(view_of(mine), next, kTag);
  }
  receiving.Wait();
  EXPECT_EQ(got, Ints(mine.size(), previous));
}

#if !defined(TABLE_LACKS_IBCAST)
TEST_F(Requests, IBcastFillsArraysWithoutResizing) {
  std::array<int, 2> pair{rank, rank};
  Ints many(5, rank);
  NgMPI_Requests both;
  both += comm.IBcast(pair, last);
  both += comm.IBcast(view_of(many));
  both.WaitAll();
  EXPECT_EQ(pair, (std::array<int, 2>{last, last}));
  EXPECT_EQ(many, Ints(5, 0));
}
#endif

TEST_F(Collectives, AllReduceKnowsEachTypeAndOperation) {
  const int sum = size * last / 2;
  EXPECT_EQ(comm.AllReduce(rank, NG_MPI_SUM), sum);
  EXPECT_EQ(comm.AllReduce(static_cast<short>(-rank), NG_MPI_MIN), -last);
  EXPECT_EQ(comm.AllReduce(static_cast<std::size_t>(rank), NG_MPI_MAX), size - 1U);
  EXPECT_EQ(comm.AllReduce(0.5F, NG_MPI_SUM), 0.5F * static_cast<float>(size));
  EXPECT_EQ(comm.AllReduce(std::complex<double>(1, rank), NG_MPI_SUM),
            std::complex<double>(size, sum));
  EXPECT_TRUE(comm.AllReduce(rank == last, NG_MPI_LOR));
  EXPECT_FALSE(comm.AllReduce(false, NG_MPI_LOR));
}

TEST_F(Collectives, UnsignedCharReducesAsUnsigned) {
  const unsigned char mine = rank == last ? 200 : 5;
  EXPECT_EQ(comm.AllReduce(mine, NG_MPI_MAX), 200);
  EXPECT_EQ(comm.Reduce(mine, NG_MPI_MAX), rank == 0 ? 200 : mine);
}

TEST_F(Collectives, AllReduceOfAnArrayWorksInPlace) {
  for (const std::size_t length : {0, 3, 100001}) {
    Array<double> values(length);
    std::fill_n(values.Data(), length, rank + 1.0);
    comm.AllReduce(values, NG_MPI_SUM);
    EXPECT_EQ(items_of<double>(values), std::vector<double>(length, size * (size + 1) / 2.0));
  }
}

TEST_F(Collectives, ReduceReturnsTheInputOffTheRoot) {
  EXPECT_EQ(comm.Reduce(10, NG_MPI_SUM, last), rank == last ? 10 * size : 10);
}

TEST_F(Collectives, BcastResizesOnEveryRankButTheRoot) {
  for (const std::size_t length : {4, 200000, 0}) {
    std::string text = rank == last ? std::string(length, 'x') : "stale text";
    Array<int> numbers(rank == last ? length : 9);
    std::fill_n(numbers.Data(), numbers.Size(), rank);
    comm.Bcast(text, last);
    comm.Bcast(numbers, last);
    EXPECT_EQ(text, std::string(length, 'x'));
    EXPECT_EQ(items_of<int>(numbers), Ints(length, last));
  }
}

TEST_F(Collectives, BcastTakesValuesAndStdArrays) {
  double value = rank;
  std::array<int, 2> pair{rank, 7};
  comm.Bcast(value, last);
  comm.Bcast(pair);
  EXPECT_EQ(value, last);
  EXPECT_EQ(pair, (std::array<int, 2>{0, 7}));
}

TEST_F(Collectives, CallersDatatypeSkipsItsLocalField) {
  const double mine = rank;
  Array<Vertex> vertices{{mine, mine}, {mine, mine}};
  comm.Bcast(vertices, last);
  EXPECT_EQ(vertices[1].x, last);
  EXPECT_EQ(vertices[1].local, mine);

  DynamicTable<Vertex> rows(size);
  DynamicTable<Vertex> received;
  rows.Add(next, {0, 9});
  rows.Add(next, {mine, 9});
  comm.ExchangeTable(rows, received, kTag);
  ASSERT_EQ(received[previous].Size(), 2U);
  EXPECT_EQ(received[previous][1].x, previous);
  EXPECT_EQ(received[previous][1].local, size > 1 ? -1 : 9);
}

TEST_F(Collectives, AllToAllAndAllGatherFollowRankOrder) {
  Ints sent(size);
  Ints want(size);
  std::iota(sent.begin(), sent.end(), 100 * rank);
  for (int peer = 0; peer < size; ++peer) {
    want[peer] = 100 * peer + rank;
  }
  Ints got(size);
  comm.AllToAll(view_of(sent), view_of(got));
  EXPECT_EQ(got, want);
  comm.AllGather(rank + 3, view_of(got));
  std::iota(want.begin(), want.end(), 3);
  EXPECT_EQ(got, want);
}

TEST_F(Collectives, RootAndOtherHalvesPairUp) {
  Ints want(size);
  std::iota(want.begin(), want.end(), 50);
  if (rank == 0) {
    Ints sent = want;
    comm.ScatterRoot(view_of(sent));
    EXPECT_EQ(sent, want);
    Ints got(size, -1);
    comm.GatherRoot(view_of(got));
    want[0] = 0;
    EXPECT_EQ(got, want);
  } else {
    int got = -1;
    comm.Scatter(got);
    EXPECT_EQ(got, want[rank]);
    comm.Gather(got);
  }
}

TEST_F(Collectives, ExchangeTableFillsEveryRowAndMayReuseItsTable) {
  const auto row_between = [](int from, int to) {
    const std::array<std::size_t, 3> lengths{2, 40000, 0};
    return Ints(lengths.at((2 * from + to + from * to) % 3), 100 * from + to);
  };
  DynamicTable<int> rows(size);
  for (int peer = 0; peer < size; ++peer) {
    for (const int value : row_between(rank, peer)) {
      rows.Add(peer, value);
    }
  }
  comm.ExchangeTable(rows, rows, kTag);
  ASSERT_EQ(static_cast<int>(rows.Size()), size);
  for (int peer = 0; peer < size; ++peer) {
    EXPECT_EQ(items_of(rows[peer]), row_between(peer, rank)) << "from rank " << peer;
  }
}

TEST_F(Collectives, TooFewEntriesAreRefusedBeforeAnyIsTouched) {
  Ints too_few(last);
  DynamicTable<int> rows(last);
  const std::string cause = " needs an entry for each of " + std::to_string(size) +
                            " ranks, but has " + std::to_string(last);
  EXPECT_EQ(complaint_of([&] { comm.AllGather(1, view_of(too_few)); }),
            "AllGather's array" + cause);
  EXPECT_EQ(complaint_of([&] { comm.AllToAll(view_of(too_few), view_of(too_few)); }),
            "AllToAll's send array" + cause);
  EXPECT_EQ(complaint_of([&] { comm.ExchangeTable(rows, rows, kTag); }),
            "ExchangeTable's send table" + cause);
}

#if defined(NG_MPI_WRAPPER)

TEST_F(Messages, CountPastIntIsRefused) {
  const FlatArray<char> huge(std::size_t{1} << 31, static_cast<char*>(nullptr));
  EXPECT_NE(complaint_of([&] { comm.Send(huge, next, kTag); }).find("2147483648 elements"),
            std::string::npos);
}

#else

TEST_F(Messages, BadRankThrowsTheHostsException) {
  int value = 0;
  EXPECT_NE(
      complaint_of([&] { comm.Send(value, size + 40, kTag); }).find(std::to_string(size + 40)),
      std::string::npos);
}

/// A duplicate of the world that sets `freed` when somebody frees it.
MPI_Comm watched_communicator(bool& freed) {
  const auto on_free = [](MPI_Comm /*comm*/, int /*key*/, void* flag, void* /*extra*/) {
    *static_cast<bool*>(flag) = true;
    return MPI_SUCCESS;
  };
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_free, &key, nullptr);
  MPI_Comm watched = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &watched);
  MPI_Comm_set_attr(watched, key, &freed);
  MPI_Comm_free_keyval(&key);
  return watched;
}

TEST_F(Communicator, LastOwnerFrees) {
  bool freed = false;
  NgMPI_Comm moved_from(watched_communicator(freed), true);
  NgMPI_Comm owner = std::move(moved_from);
  NgMPI_Comm copy = owner;
  const auto copy_often = [&owner] {
    for (int i = 0; i < 20000; ++i) {
      const NgMPI_Comm brief = owner;  // NOLINT(performance-unnecessary-copy-initialization)
    }
  };
  std::thread other(copy_often);
  copy_often();
  other.join();
  owner = NgMPI_Comm();
  EXPECT_FALSE(freed);
  EXPECT_EQ(copy.AllReduce(1, NG_MPI_SUM), size);
  copy = comm;
  EXPECT_TRUE(freed);
}

TEST_F(Communicator, BorrowerMayOutliveTheHandle) {
  bool freed = false;
  MPI_Comm raw = watched_communicator(freed);
  const NgMPI_Comm outliving = raw;
  EXPECT_EQ(NgMPI_Comm(raw).AllReduce(1, NG_MPI_SUM), size);
  EXPECT_FALSE(freed);
  MPI_Comm_free(&raw);
  EXPECT_EQ(outliving.Size(), size);
}

TEST_F(Collectives, CallersOperationKeepsItsMeaning) {
  const auto keep_left = [](void* left, void* right, int* count, MPI_Datatype* datatype) {
    EXPECT_EQ(*datatype, MPI_INT);
    std::copy_n(static_cast<int*>(left), *count, static_cast<int*>(right));
  };
  MPI_Op lowest_rank_wins = MPI_OP_NULL;
  MPI_Op_create(keep_left, 0, &lowest_rank_wins);
  EXPECT_EQ(comm.AllReduce(rank + 5, lowest_rank_wins), 5);
  MPI_Op_free(&lowest_rank_wins);
}

TEST_F(TrueSize, ArraysPastIntTravel) {
  constexpr std::size_t kLength = (std::size_t{1} << 31) + 5;
  Array<char> bytes(rank == 0 ? kLength : 0);
  const auto marks = [&bytes] {
    return std::string{bytes[0], bytes[kLength / 2], bytes[kLength - 1]};
  };
  const auto mark = [&bytes](char with) {
    bytes[0] = bytes[kLength / 2] = bytes[kLength - 1] = with;
  };
  if (rank == 0) {
    mark('s');
    comm.Send(bytes, 1, kTag);
    mark('b');
  } else {
    comm.Recv(bytes, 0, kTag);
    ASSERT_EQ(bytes.Size(), kLength);
    EXPECT_EQ(marks(), "sss");
    bytes.SetSize0();
  }
  comm.Bcast(bytes);
  ASSERT_EQ(bytes.Size(), kLength);
  EXPECT_EQ(marks(), "bbb");
}

#endif

}  // namespace
