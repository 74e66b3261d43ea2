// Uses every public member. Everything here also holds for the original adapter.
#include <cstdlib>
#include <memory>

#include "fixture.hpp"

namespace {

using namespace fixture;

/// Rank r has r + 1 values, and blocks lie in reverse rank order.
struct Ragged {
  explicit Ragged(int size) : counts(counting(size, 1)), offsets(size) {
    for (int r = size - 1; r >= 0; --r) {
      offsets[r] = static_cast<int>(values.size());
      const Ints block = of(r);
      values.insert(values.end(), block.begin(), block.end());
    }
  }
  static Ints of(int rank) { return counting(rank + 1, 100 * rank); }

  Ints counts, offsets, values;
};

/// Each test runs plainly, with a user's profiler, and with the lock of hybrid runs.
enum class Mode { kPlain, kProfiled, kLocked };

class Caller : public AdapterTest, public testing::WithParamInterface<Mode> {
 public:
  void SetUp() override {
    AdapterTest::SetUp();
    if (GetParam() == Mode::kLocked) {
      replace(make(MPI_COMM_WORLD, &lock));
    }
    default_profiler = adapter->profiler();
    if (GetParam() == Mode::kProfiled) {
      adapter->setProfiler(&profiler);
    }
  }
  void TearDown() override {
    adapter->setProfiler(default_profiler);
    AdapterTest::TearDown();
  }

  void expect_logged(const std::string& stats, const std::string& profiled) {
    EXPECT_EQ(stat.take(), stats);
    EXPECT_EQ(std::exchange(profiler.calls, ""), GetParam() == Mode::kProfiled ? profiled : "");
  }

  /// What an all-to-all brings if rank r sends `counting(size, 10 * r)`.
  Ints transposed() const {
    Ints values;
    for (int r = 0; r < size; ++r) {
      values.push_back(10 * r + rank);
    }
    return values;
  }

  IProfiler* default_profiler = nullptr;
};

INSTANTIATE_TEST_SUITE_P(Modes, Caller,
                         testing::Values(Mode::kPlain, Mode::kProfiled, Mode::kLocked));

TEST_P(Caller, FixedSizeCollectives) {
  adapter->barrier();
  Ints data = counting(3, 7 * rank);
  adapter->broadcast(data.data(), 3, last, MPI_INT);
  EXPECT_EQ(data, counting(3, 7 * last));

  const Ints mine = counting(2, 2 * rank);
  Ints all(2UL * size, -1);
  adapter->gather(mine.data(), all.data(), 2, last, MPI_INT);
  EXPECT_EQ(all, rank == last ? counting(2 * size, 0) : Ints(all.size(), -1));
  all.assign(all.size(), -1);
  adapter->allGather(mine.data(), all.data(), 2, MPI_INT);
  EXPECT_EQ(all, counting(2 * size, 0));

  Ints got(size);
  adapter->allToAll(counting(size, 10 * rank).data(), got.data(), 1, MPI_INT);
  EXPECT_EQ(got, transposed());
  expect_logged("MPI_Bcast:0 MPI_Gather:0 MPI_Allgather:0 MPI_Alltoall:0",
                "broadcast gather allGather allToAll");
}

TEST_P(Caller, VariableSizeCollectives) {
  const Ragged ragged(size);
  const Ints mine = Ragged::of(rank);
  const int* counts = rank == 0 ? ragged.counts.data() : nullptr;
  const int* offsets = rank == 0 ? ragged.offsets.data() : nullptr;
  Ints all(ragged.values.size(), -1);
  adapter->gatherVariable(mine.data(), all.data(), counts, offsets, rank + 1, 0, MPI_INT);
  EXPECT_EQ(all, rank == 0 ? ragged.values : Ints(all.size(), -1));

  Ints share(rank + 1);
  adapter->scatterVariable(all.data(), counts, offsets, share.data(), rank + 1, 0, MPI_INT);
  EXPECT_EQ(share, mine);

  all.assign(all.size(), -1);
  adapter->allGatherVariable(mine.data(), all.data(), ragged.counts.data(), ragged.offsets.data(),
                             rank + 1, MPI_INT);
  EXPECT_EQ(all, ragged.values);

  const Ints same_counts(size, rank + 1);
  const Ints same_offsets(size, 0);
  all.assign(all.size(), -1);
  adapter->allToAllVariable(mine.data(), same_counts.data(), same_offsets.data(), all.data(),
                            ragged.counts.data(), ragged.offsets.data(), MPI_INT);
  EXPECT_EQ(all, ragged.values);
  expect_logged("MPI_Gatherv:0 MPI_Scatterv:0 MPI_Allgatherv:0 MPI_Alltoallv:0",
                "gatherVariable scatterVariable allGatherVariable allToAllVariable");
}

TEST_P(Caller, Reductions) {
  const Ints mine{rank, 1};
  Ints got(2, -1);
  adapter->reduce(mine.data(), got.data(), 2, MPI_INT, MPI_MAX, last);
  EXPECT_EQ(got, rank == last ? (Ints{last, 1}) : Ints(2, -1));
  adapter->allReduce(mine.data(), got.data(), 2, MPI_INT, MPI_SUM);
  EXPECT_EQ(got, (Ints{size * last / 2, size}));
  adapter->scan(mine.data(), got.data(), 2, MPI_INT, MPI_SUM);
  EXPECT_EQ(got, (Ints{rank * (rank + 1) / 2, rank + 1}));
  expect_logged("MPI_Reduce:0 MPI_Allreduce:2 MPI_Scan:2", "reduce allReduce scan");
}

TEST_P(Caller, InPlaceCollectives) {
  int sum = 1;
  adapter->allReduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM);
  EXPECT_EQ(sum, size);
  Ints all(size, rank);
  adapter->allGather(MPI_IN_PLACE, all.data(), 1, MPI_INT);
  EXPECT_EQ(all, counting(size, 0));
  all = counting(size, 10 * rank);
  adapter->allToAll(MPI_IN_PLACE, all.data(), 1, MPI_INT);
  EXPECT_EQ(all, transposed());
}

/// A padded struct, with an operation that appends the digits of its right side.
struct Digits {
  double value;
  int scale;
};

void append_digits(void* left, void* right, int* count, MPI_Datatype* /*type*/) {
  for (int i = 0; i < *count; ++i) {
    const Digits& a = static_cast<Digits*>(left)[i];
    Digits& b = static_cast<Digits*>(right)[i];
    b = {a.value * b.scale + b.value, a.scale * b.scale};
  }
}

TEST_P(Caller, OwnOperationRunsInRankOrder) {
  MPI_Datatype dense = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(sizeof(Digits), MPI_BYTE, &dense);
  MPI_Type_commit(&dense);
  MPI_Op append = MPI_OP_NULL;
  MPI_Op_create(append_digits, 0, &append);
  double want = 0;
  for (int r = 0; r < size; ++r) {
    want = 10 * want + r + 1;
  }
  for (MPI_Datatype type : {dense, MPI_DOUBLE_INT}) {
    const std::vector<Digits> mine(5000, {rank + 1.0, 10});
    std::vector<Digits> got(mine.size());
    adapter->allReduce(mine.data(), got.data(), 5000, type, append);
    EXPECT_EQ(got.front().value, want);
    EXPECT_EQ(got.back().value, want);
    got.back().value = 0;
    wait(adapter->nonBlockingAllReduce(mine.data(), got.data(), 5000, type, append));
    EXPECT_EQ(got.back().value, want);
  }
  MPI_Op_free(&append);
  MPI_Type_free(&dense);
}

TEST_P(Caller, NonBlockingCollectives) {
  int shared = rank;
  int sum = 0;
  Ints gathered(size, -1);
  Ints all(size);
  Ints swapped(size);
  Ints swapped_v(size);
  const Ints mine = counting(size, 10 * rank);
  const Ints ones(size, 1);
  const Ints offsets = counting(size, 0);
  std::array requests{
      adapter->nonBlockingBarrier(),
      adapter->nonBlockingBroadcast(&shared, 1, last, MPI_INT),
      adapter->nonBlockingGather(&rank, gathered.data(), 1, 0, MPI_INT),
      adapter->nonBlockingAllGather(&rank, all.data(), 1, MPI_INT),
      adapter->nonBlockingAllToAll(mine.data(), swapped.data(), 1, MPI_INT),
      adapter->nonBlockingAllToAllVariable(mine.data(), ones.data(), offsets.data(),
                                           swapped_v.data(), ones.data(), offsets.data(), MPI_INT),
      adapter->nonBlockingAllReduce(ones.data(), &sum, 1, MPI_INT, MPI_SUM)};
  adapter->waitAllRequests(view(requests));
  EXPECT_EQ(shared, last);
  EXPECT_EQ(gathered, rank == 0 ? offsets : Ints(size, -1));
  EXPECT_EQ(all, offsets);
  EXPECT_EQ(swapped, transposed());
  EXPECT_EQ(swapped_v, transposed());
  EXPECT_EQ(sum, size);
  for (const Request& request : requests) {
    EXPECT_FALSE(request.isValid());
  }
  expect_logged(
      "IBroadcast:0 IGather:0 IAllGather:0 IAllToAll:0 IAllToAll:0 IReduce:1 MPI_Waitall:7",
      "waitAll");
}

TEST_P(Caller, SendsAndReceives) {
  int got = -1;
  const Request pending = receive(got, previous, 5);
  EXPECT_EQ(pending.creator(), adapter);
  EXPECT_EQ(static_cast<MPI_Request>(send(rank, next, 5)), MPI_REQUEST_NULL);
  wait(pending);
  EXPECT_EQ(got, previous);
  expect_logged("MPI_Recv:4 MPI_Send:4 MPI_Waitall:1", "iRecv send waitAll");

  for (const int any : {A_NULL_RANK, A_ANY_SOURCE_RANK}) {
    const Request sending = send(any, next, 6, false);
    EXPECT_EQ(static_cast<MPI_Request>(receive(got, any, 6, true)), MPI_REQUEST_NULL);
    wait(sending);
    EXPECT_EQ(got, any);
    expect_logged("MPI_Send:4 MPI_Recv:4 MPI_Waitall:1", "iSend recv waitAll");
  }
  EXPECT_THROW(receive(got, A_PROC_NULL_RANK, 6), NotImplementedException);
}

TEST_P(Caller, HaloCallsAddNoStat) {
  const Ints mine = counting(50000, rank);
  Ints got(mine.size());
  std::array requests{adapter->receiveNonBlockingNoStat(got.data(), 50000, previous, MPI_INT, 523),
                      adapter->sendNonBlockingNoStat(mine.data(), 50000, next, MPI_INT, 523)};
  adapter->waitAllRequests(view(requests));
  EXPECT_EQ(got, counting(50000, previous));
  expect_logged("MPI_Waitall:2", "iRecv iSend waitAll");
}

TEST_P(Caller, PackedMessages) {
  std::array<char, 8> got{};
  std::array requests{adapter->directRecvPack(got.data(), 8, previous, 9, false),
                      adapter->directSendPack("packed", 7, next, 9, false)};
  adapter->waitAllRequests(view(requests));
  EXPECT_STREQ(got.data(), "packed");
  expect_logged("MPI_Recv:8 MPI_Send:7 MPI_Waitall:2", "iRecv iSend waitAll");

  const Request sending = adapter->directSendPack("abc", 3, next, 101, false);
  UniqueArray<Byte> bytes;
  adapter->probeRecvPack(bytes, previous);
  wait(sending);
  EXPECT_EQ(std::string(bytes.data(), bytes.data() + bytes.size()), "abc");
  expect_logged("MPI_Send:3 MPI_Recv:3 MPI_Waitall:1", "iSend probe getCount recv waitAll");
}

TEST_P(Caller, SendRecvUsesTag99) {
  const int partner = last - rank;
  Ints got(2, -1);
  if (rank <= partner) {
    adapter->directSendRecv(&rank, 1, got.data(), 2, partner, sizeof(int), MPI_INT);
    expect_logged("MPI_Sendrecv:12", "sendRecv");
  } else {
    MPI_Sendrecv(&rank, 1, MPI_INT, partner, 99, got.data(), 2, MPI_INT, partner, 99,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  EXPECT_EQ(got, (Ints{partner, -1}));
}

TEST_P(Caller, ProbesAndMatchedReceives) {
  EXPECT_FALSE(adapter->probeMessage(wanted(previous, 12, NonBlocking)).isValid());
  EXPECT_FALSE(adapter->legacyProbeMessage(wanted(previous, 12, NonBlocking)).isValid());
  EXPECT_FALSE(adapter->probeMessage({}).isValid());
  EXPECT_FALSE(adapter->legacyProbeMessage({}).isValid());
  EXPECT_THROW(adapter->probeMessage(wanted(A_PROC_NULL_RANK, 1)), NotImplementedException);
  for (const bool blocking : {true, false}) {
    const Ints mine = counting(3, rank);
    const Request sending = adapter->directSend(mine.data(), 3, next, 4, MPI_INT, 11, false);
    const MessageSourceInfo seen = adapter->legacyProbeMessage(wanted(A_ANY_SOURCE_RANK, -1));
    const MessageId message = adapter->probeMessage(wanted(A_NULL_RANK, 11));
    for (const MessageSourceInfo& info : {seen, message.sourceInfo()}) {
      EXPECT_EQ(info.rank().value(), previous);
      EXPECT_EQ(info.tag().value(), 11);
      EXPECT_EQ(info.size(), 12);
    }
    EXPECT_THROW(adapter->probeMessage(PointToPointMessageInfo(message)), FatalErrorException);
    Ints got(3);
    std::array requests{sending, adapter->directRecv(got.data(), 3, message, 4, MPI_INT, blocking)};
    adapter->waitAllRequests(ArrayView<Request>(blocking ? 1 : 2, requests.data()));
    EXPECT_EQ(got, counting(3, previous));
    expect_logged(std::string("MPI_Send:12 MPI_Recv:12 MPI_Waitall:") + (blocking ? "1" : "2"),
                  "iSend waitAll");
  }
}

TEST_P(Caller, WaitSomeFlagsWhatEndedAndPacksStatuses) {
  std::array<int, 2> got{};
  std::array requests{receive(got[0], rank, 1), receive(got[1], rank, 2)};
  std::array<bool, 2> done{};
  adapter->waitSomeRequests(view(requests), view(done), true);
  EXPECT_EQ(done, (std::array{false, false}));

  send(22, rank, 2);
  std::array<MPI_Status, 2> statuses{};
  adapter->waitSomeRequestsMPI(view(requests), view(done), view(statuses), false);
  EXPECT_EQ(done, (std::array{false, true}));
  EXPECT_EQ(statuses[0].MPI_TAG, 2);
  EXPECT_FALSE(requests[1].isValid());

  send(11, rank, 1);
  adapter->waitSomeRequests(view(requests), view(done), false);
  EXPECT_EQ(done, (std::array{true, true}));
  EXPECT_EQ(got, (std::array{11, 22}));
  adapter->waitSomeRequests(view(requests), view(done), false);
  expect_logged(
      "MPI_Recv:4 MPI_Recv:4 MPI_Waitsome:2 MPI_Send:4 MPI_Waitsome:2 MPI_Send:4 MPI_Waitsome:2 "
      "MPI_Waitsome:2",
      "iRecv iRecv testSome send waitSome send waitSome waitSome");
}

TEST_P(Caller, TestAndFree) {
  int got = 0;
  Request request = receive(got, rank, 3);
  EXPECT_FALSE(adapter->testRequest(request));
  Request sending = send(size, rank, 3, false);
  adapter->freeRequest(sending);
  EXPECT_FALSE(sending.isValid());
  while (!adapter->testRequest(request)) {
  }
  EXPECT_EQ(got, size);
  EXPECT_FALSE(request.isValid());
  EXPECT_TRUE(adapter->testRequest(request));
  const Log log;
  EXPECT_THROW(adapter->freeRequest(request), FatalErrorException);
}

using Members = AdapterTest;

TEST_F(Members, SubRequestsGetTheSourceAndTagAndMayAddWork) {
  int first = 0;
  int second = 0;
  const Request request = followed_by(receive(first, A_ANY_SOURCE_RANK, 7), [&](int from, int tag) {
    EXPECT_EQ(from, previous);
    return receive(second, from, tag + 1);
  });
  send(1, next, 7);
  send(2, next, 8);
  wait(request);
  EXPECT_EQ(first, 1);
  EXPECT_EQ(second, 2);
  EXPECT_EQ(stat.take(), "MPI_Recv:4 MPI_Send:4 MPI_Send:4 MPI_Recv:4 MPI_Waitall:1 MPI_Waitall:1");
}

TEST_F(Members, TestRefusesSubRequests) {
  int got = 0;
  Request request = followed_by(receive(got, rank, 7), [](int, int) { return Request(); });
  send(1, rank, 7);
  const auto finish = [&] {
    while (!adapter->testRequest(request)) {
    }
  };
  EXPECT_THROW(finish(), NotImplementedException);
}

TEST_F(Members, SwitchesAndGetters) {
  EXPECT_EQ(adapter->commRank(), rank);
  EXPECT_EQ(adapter->commSize(), size);
  EXPECT_EQ(adapter->mpiLock(), nullptr);
  EXPECT_TRUE(adapter->isCheckRequest() && adapter->isRequestErrorAreFatal());
  EXPECT_TRUE(adapter->isPrintRequestError() && adapter->isAllowNullRankForAnySource());
  adapter->setCheckRequest(false);
  adapter->setRequestErrorAreFatal(false);
  adapter->setPrintRequestError(false);
  EXPECT_FALSE(adapter->isCheckRequest() || adapter->isRequestErrorAreFatal() ||
               adapter->isPrintRequestError());

  arccoreSetCheck(false);
  replace(make(MPI_COMM_WORLD, &lock));
  EXPECT_FALSE(adapter->isCheckRequest() || adapter->isRequestErrorAreFatal());
  EXPECT_EQ(adapter->mpiLock(), &lock);
  adapter->enableDebugRequest(false);
  EXPECT_FALSE(stat.enabled);
  EXPECT_EQ(adapter->toMPISize(INT32_MAX), INT32_MAX);
  EXPECT_THROW(adapter->toMPISize(Int64{INT32_MAX} + 1), FatalErrorException);
  EXPECT_EQ(adapter->buildRequest(4, MPI_REQUEST_NULL).returnValue(), 4);
}

TEST_F(Members, TheDefaultProfilerMakesRawCalls) {
  IMpiProfiling* standard = adapter->getMpiProfiling();
  EXPECT_EQ(standard, adapter->profiler());
  int got = -1;
  std::array<MPI_Request, 2> requests{};
  standard->iRecv(&got, 1, MPI_INT, previous, 4, MPI_COMM_WORLD, requests.data());
  standard->iSend(&rank, 1, MPI_INT, next, 4, MPI_COMM_WORLD, &requests[1]);
  standard->waitAll(2, requests.data(), MPI_STATUSES_IGNORE);
  EXPECT_EQ(got, previous);

  IProfiler of_another_kind;
  EXPECT_THROW(adapter->setProfiler(&of_another_kind), FatalErrorException);
  adapter->setMpiProfiling(&profiler);
  EXPECT_EQ(adapter->getMpiProfiling(), &profiler);
  adapter->setMpiProfiling(standard);
}

TEST_F(Members, AProfilerSeesOneWaitForALockedReceive) {
  auto* owned = new Profiler;
  replace(make(MPI_COMM_WORLD, &lock, owned));
  int got = -1;
  send(rank, next, 4);
  receive(got, previous, 4, true);
  EXPECT_EQ(got, previous);
  EXPECT_EQ(owned->calls, "iSend wait iRecv wait");
}

TEST_F(Members, SplitKeepsRankOrder) {
  const std::unique_ptr<MpiMessagePassingMng> part(adapter->commSplit(rank % 2 == 0));
  EXPECT_EQ(part != nullptr, rank % 2 == 0);
  if (part) {
    int place = -1;
    MPI_Comm_rank(*part->getMPIComm(), &place);
    EXPECT_EQ(place, rank / 2);
  }
}

TEST_F(Members, TheWindowCreatorIsBuiltOnce) {
  EXPECT_EQ(adapter->windowCreator(), nullptr);
  adapter->initializeWindowCreator(MPI_COMM_WORLD);
  adapter->initializeWindowCreator(MPI_COMM_SELF);
  EXPECT_EQ(adapter->windowCreator()->machineRanks().size(), size);
}

TEST_F(Members, ALeakedRequestMakesDestroyThrow) {
  int got = 0;
  const Request request = receive(got, rank, 77);
  const Log log;
  EXPECT_THROW(adapter->destroy(), FatalErrorException);
  EXPECT_TRUE(log.has("Pending mpi requests size=1"));
  send(1, rank, 77);
  wait(request);
}

TEST_F(Members, AnUnknownRequestIsOnlyReportedIfErrorsAreNotFatal) {
  int got = 0;
  MPI_Request raw = MPI_REQUEST_NULL;
  adapter->getMpiProfiling()->iRecv(&got, 1, MPI_INT, rank, 8, MPI_COMM_WORLD, &raw);
  send(5, rank, 8);
  adapter->setRequestErrorAreFatal(false);
  const Log log;
  wait(adapter->buildRequest(0, raw));
  EXPECT_EQ(got, 5);
  EXPECT_TRUE(log.has("MpiAdapter"));
}

TEST_F(Members, ManyFinishedSendsAreNoDuplicates) {
  std::array<Request, 40> requests;
  for (Request& request : requests) {
    request = send(rank, next, 2, false);
  }
  for (std::size_t i = 0; i < requests.size(); ++i) {
    int got = -1;
    receive(got, previous, 2, true);
    EXPECT_EQ(got, previous);
  }
  adapter->waitAllRequests(view(requests));
}

TEST_F(Members, SettingsAreReadAtConstruction) {
  const std::array<std::array<const char*, 2>, 5> settings{
      {{"ARCCORE_TRACE_MPI", "TRUE"},
       {"ARCCORE_TRACE_MPIREQUEST", "TRUE"},
       {"ARCCORE_MPIREQUEST_STACKTRACE", "TRUE"},
       {"ARCCORE_NOREPORT_ERROR_MPIREQUEST", "TRUE"},
       {"ARCCORE_ALLOW_NULL_RANK_FOR_MPI_ANY_SOURCE", "0"}}};
  for (const auto& [name, value] : settings) {
    setenv(name, value, 1);
  }
  replace(make());
  for (const auto& setting : settings) {
    unsetenv(setting[0]);
  }
  EXPECT_FALSE(adapter->isPrintRequestError());
  EXPECT_TRUE(adapter->isTraceMPIMessage());
  int got = 0;
  EXPECT_THROW(receive(got, A_NULL_RANK, 1), FatalErrorException);
  EXPECT_THROW(adapter->legacyProbeMessage(wanted(A_NULL_RANK, 1)), FatalErrorException);
  {
    const Log log;
    const Request request = receive(got, rank, 1);
    EXPECT_THROW(adapter->destroy(), FatalErrorException);
    send(1, rank, 1);
    wait(request);
    adapter->broadcast(&got, 1, 0, MPI_INT);
    for (const char* part : {"AddRequest", "RemoveRequest", "stack=", "MPI_TRACE: MPI_Bcast"}) {
      EXPECT_TRUE(log.has(part)) << part;
    }
  }
  adapter->setTraceMPIMessage(false);
  const Log log;
  adapter->broadcast(&got, 1, 0, MPI_INT);
  EXPECT_FALSE(log.has("MPI_TRACE"));
}

}  // namespace
