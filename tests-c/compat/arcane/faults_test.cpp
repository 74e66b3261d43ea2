// The original's defects with their right values, faults of the host, and threads.
#include <algorithm>
#include <atomic>
#include <thread>

#include "fixture.hpp"

namespace {

using namespace fixture;
using Defects = AdapterTest;

TEST_F(Defects, LockedWaitAllKeepsStatuses) {
  replace(make(MPI_COMM_WORLD, &lock));
  int got = 0;
  Ints seen;
  send(1, next, 7);
  wait(followed_by(receive(got, A_ANY_SOURCE_RANK, 7), [&](int from, int tag) {
    const MpiLock::Section free_here(&lock);
    seen = {from, tag};
    return Request();
  }));
  EXPECT_EQ(seen, (Ints{previous, 7}));
}

TEST_F(Defects, AStaleDoneFlagLosesNoRequest) {
  int got = 0;
  std::array requests{receive(got, rank, 1)};
  std::array done{true};
  adapter->waitSomeRequests(view(requests), view(done), true);
  EXPECT_FALSE(done[0]);
  send(9, rank, 1);
  wait(requests[0]);
  EXPECT_EQ(got, 9);
}

TEST_F(Defects, WaitAllAcceptsNullRequestsAndRunsTheirSubRequestsOnce) {
  int got = 0;
  int runs = 0;
  const auto then_receive = [&](int, int) {
    ++runs;
    return receive(got, rank, 1);
  };
  const Request sending = send(size, rank, 1, false);
  std::array requests{Request(), send(0, A_PROC_NULL_RANK, 1), followed_by({}, then_receive),
                      sending};
  adapter->waitAllRequests(view(requests));
  EXPECT_EQ(runs, 1);
  EXPECT_EQ(got, size);
}

TEST_F(Defects, SpecialRanksAreTranslated) {
  int got = -1;
  std::array requests{adapter->receiveNonBlockingNoStat(&got, 1, A_ANY_SOURCE_RANK, MPI_INT, 3),
                      adapter->receiveNonBlockingNoStat(nullptr, 0, A_PROC_NULL_RANK, MPI_INT, 3),
                      adapter->sendNonBlockingNoStat(&rank, 1, A_PROC_NULL_RANK, MPI_INT, 3),
                      adapter->sendNonBlockingNoStat(&rank, 1, next, MPI_INT, 3)};
  adapter->waitAllRequests(view(requests));
  EXPECT_EQ(got, previous);
  EXPECT_THROW(send(1, A_NULL_RANK, 3), FatalErrorException);
  EXPECT_THROW(send(1, A_ANY_SOURCE_RANK, 3), FatalErrorException);
}

TEST_F(Defects, ANullProfilerRestoresTheDefault) {
  const IProfiler* standard = adapter->profiler();
  adapter->setProfiler(&profiler);
  adapter->setProfiler(nullptr);
  EXPECT_EQ(adapter->profiler(), standard);
  int value = rank;
  adapter->broadcast(&value, 1, last, MPI_INT);
  EXPECT_EQ(value, last);
  EXPECT_EQ(profiler.calls, "");
}

TEST_F(Defects, OnlyTheConstructorsProfilerIsOwned) {
  struct Mortal : Profiler {
    explicit Mortal(int& counter) : deaths(counter) {}
    ~Mortal() override { ++deaths; }
    int& deaths;
  };
  int owned_deaths = 0;
  int borrowed_deaths = 0;
  Mortal borrowed(borrowed_deaths);
  MpiAdapter* other = make(MPI_COMM_WORLD, nullptr, new Mortal(owned_deaths));
  other->setProfiler(&borrowed);
  other->destroy();
  EXPECT_EQ(owned_deaths, 1);
  EXPECT_EQ(borrowed_deaths, 0);
}

TEST_F(Defects, CountsPassTheLimitOfInt) {
  const Int64 huge = (Int64{1} << 31) + 5;
  std::array<char, 4> got{};
  // A short message fills only the front of a receive, so the room need not exist.
  const Request request = adapter->directRecv(got.data(), huge, rank, 1, MPI_CHAR, 1, false);
  adapter->directSend("abc", 4, rank, 1, MPI_CHAR, 1, true);
  wait(request);
  EXPECT_STREQ(got.data(), "abc");
  EXPECT_EQ(stat.take(), "MPI_Recv:2147483653 MPI_Send:4 MPI_Waitall:1");
  adapter->setProfiler(&profiler);
  EXPECT_THROW(adapter->directSend("", huge, rank, 1, MPI_CHAR, 1, true), FatalErrorException);
}

TEST_F(Defects, NegativeCountsAreFatal) {
  int value = 0;
  for (IProfiler* each : {adapter->profiler(), static_cast<IProfiler*>(&profiler)}) {
    adapter->setProfiler(each);
    EXPECT_THROW(adapter->directSend(&value, -1, next, 4, MPI_INT, 1, true), FatalErrorException);
    EXPECT_THROW(adapter->broadcast(&value, -1, 0, MPI_INT), FatalErrorException);
    EXPECT_THROW(adapter->nonBlockingBroadcast(&value, -1, 0, MPI_INT), FatalErrorException);
  }
}

TEST_F(Defects, WaitSomeTakesCompletionsInAnyOrder) {
  struct Reversing : Profiler {
    void waitSome(int count, MPI_Request* requests, int* finished, int* indices,
                  MPI_Status* statuses) override {
      MPI_Waitall(count, requests, statuses);
      *finished = count;
      std::iota(indices, indices + count, 0);
      std::reverse(indices, indices + count);
      std::reverse(statuses, statuses + count);
    }
  };
  replace(make(MPI_COMM_WORLD, nullptr, new Reversing));
  std::array<int, 2> got{};
  int seen_tag = 0;
  const auto note_tag = [&](int, int tag) {
    seen_tag = tag;
    return Request();
  };
  std::array requests{followed_by(receive(got[0], rank, 1), note_tag), receive(got[1], rank, 2)};
  send(0, rank, 1);
  send(0, rank, 2);
  std::array<bool, 2> done{};
  std::array<MPI_Status, 2> statuses{};
  adapter->waitSomeRequestsMPI(view(requests), view(done), view(statuses), false);
  EXPECT_EQ((Ints{seen_tag, statuses[0].MPI_TAG, statuses[1].MPI_TAG}), (Ints{1, 1, 2}));
}

TEST_F(Defects, BlockingWaitSomeOutlastsASubRequest) {
  int got = 0;
  std::array requests{
      followed_by(receive(got, previous, 1), [&](int from, int) { return receive(got, from, 2); })};
  send(1, next, 1);
  send(2, next, 2);
  std::array done{false};
  adapter->waitSomeRequests(view(requests), view(done), false);
  EXPECT_TRUE(done[0]);
  EXPECT_EQ(got, 2);
}

TEST_F(Defects, TheConstructorSendsNothing) {
  int got = 0;
  Request wildcard = receive(got, A_ANY_SOURCE_RANK, MPI_ANY_TAG);
  make()->destroy();
  EXPECT_FALSE(adapter->testRequest(wildcard));
  send(1, rank, 0);
  wait(wildcard);
}

using Faults = AdapterTest;

TEST_F(Faults, ALeakNamesItsOperationPeerTagAndSize) {
  for (IProfiler* each : {adapter->profiler(), static_cast<IProfiler*>(&profiler)}) {
    adapter->setProfiler(each);
    int got = 0;
    const Request request = receive(got, rank, 77);
    const Log log;
    EXPECT_THROW(adapter->destroy(), FatalErrorException);
    EXPECT_TRUE(log.has("receive from rank " + std::to_string(rank) + " with tag 77, 4 bytes"));
    send(1, rank, 77);
    wait(request);
  }
}

TEST_F(Faults, ARequestThatHasEndedIsRefused) {
  int got = 0;
  const Request request = receive(got, rank, 1);
  send(1, rank, 1);
  wait(request);
  const Log log;
  EXPECT_THROW(wait(request), FatalErrorException);
  EXPECT_TRUE(log.has("unknown"));
}

struct HostError {};

void throw_host_error(MPI_Comm* /*comm*/, int* /*code*/, ...) { throw HostError(); }

TEST_F(Faults, TheErrorHandlersExceptionReachesTheHost) {
  MPI_Errhandler throwing = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(throw_host_error, &throwing);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, throwing);
  for (MpiLock* each : {static_cast<MpiLock*>(nullptr), &lock}) {
    replace(make(MPI_COMM_WORLD, each));
    const Ints too_long(2);
    int got = -1;
    if (size > 1) {
      adapter->directSend(too_long.data(), 2, next, 4, MPI_INT, 1, true);
      EXPECT_THROW(receive(got, previous, 1, true), HostError);
      adapter->directSend(too_long.data(), 2, next, 4, MPI_INT, 2, true);
      std::array requests{receive(got, previous, 2)};
      EXPECT_THROW(adapter->waitAllRequests(view(requests)), HostError);
      EXPECT_FALSE(requests[0].isValid());
    }
    double real = 1;
    double result = 0;
    EXPECT_THROW(adapter->nonBlockingAllReduce(&real, &result, 1, MPI_DOUBLE, MPI_MAXLOC),
                 HostError);
    EXPECT_THROW(adapter->allReduce(&real, &result, 1, MPI_DOUBLE, MPI_MAXLOC), HostError);

    const Request request = receive(got, previous, 3);
    send(rank, next, 3);
    wait(request);
    EXPECT_EQ(got, previous);
    adapter->allReduce(&real, &result, 1, MPI_DOUBLE, MPI_SUM);
    EXPECT_EQ(result, size);
  }
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  MPI_Errhandler_free(&throwing);
}

TEST_F(Faults, ATimeoutInAReductionGetsDetails) {
  struct Stuck : Profiler {
    void allReduce(const void* /*in*/, void* /*out*/, int /*count*/, MPI_Datatype /*type*/,
                   MPI_Op /*op*/, MPI_Comm /*comm*/) override {
      throw TimeoutException("watchdog");
    }
  };
  replace(make(MPI_COMM_WORLD, nullptr, new Stuck));
  std::string details;
  try {
    adapter->allReduce(nullptr, nullptr, 42, MPI_INT, MPI_SUM);
  } catch (const TimeoutException& timeout) {
    details = timeout.additionalInfo().localstr();
  }
  EXPECT_NE(details.find(" n=42 "), std::string::npos) << details;
}

TEST_F(Faults, TheCommunicatorMayBeFreedBeforeItsAdapter) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MpiAdapter* other = make(comm);
  // Enough collectives to set up the lane.
  for (int round = 0; round < 100; ++round) {
    int sum = 0;
    other->allReduce(&round, &sum, 1, MPI_INT, MPI_SUM);
    EXPECT_EQ(sum, round * size);
  }
  MPI_Comm_free(&comm);
  other->destroy();
}

/// As in a hybrid run, each thread has an adapter of its own on one communicator.
class Threads : public AdapterTest {
 public:
  static constexpr int kThreads = 3;

  template <class Work>
  void run(MpiLock* shared_lock, Work work) {
    stat.enable(false);
    std::vector<MpiAdapter*> adapters(kThreads);
    std::generate(adapters.begin(), adapters.end(),
                  [&] { return make(MPI_COMM_WORLD, shared_lock); });
    std::vector<std::thread> threads;
    threads.reserve(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) {
      threads.emplace_back([&, thread] { work(*adapters[thread], thread); });
    }
    for (int thread = 0; thread < kThreads; ++thread) {
      threads[thread].join();
      adapters[thread]->destroy();
    }
  }
};

// Each thread waits for what the next one sends, so one that kept the lock would stop them all.
TEST_F(Threads, ExchangeMessagesWithAndWithoutTheLock) {
  for (MpiLock* each : {static_cast<MpiLock*>(nullptr), &lock}) {
    run(each, [&](MpiAdapter& own, int thread) {
      for (int round = 0; round < 30; ++round) {
        int got = -1;
        std::array requests{own.directRecv(&got, 1, previous, 4, MPI_INT, thread, false)};
        own.directSend(&round, 1, next, 4, MPI_INT, (thread + 1) % kThreads, true);
        std::array done{false};
        if (round % 2 == 0) {
          own.waitSomeRequests(view(requests), view(done), false);
        } else {
          own.waitAllRequests(view(requests));
        }
        EXPECT_EQ(got, round);
      }
    });
  }
}

TEST_F(Threads, OneBroadcastMayUseDifferentAdaptersOnDifferentRanks) {
  std::atomic<int> turn = 0;
  run(nullptr, [&](MpiAdapter& own, int thread) {
    for (int round = 0; round < 60; ++round) {
      if (thread == (rank == 0 ? round % kThreads : 0)) {
        while (turn != round) {
          std::this_thread::yield();
        }
        int value = rank == 0 ? round : -1;
        own.broadcast(&value, 1, 0, MPI_INT);
        EXPECT_EQ(value, round);
        ++turn;
      }
    }
  });
}

TEST_F(Threads, ShareOneAdaptersRegistry) {
  run(nullptr, [&](MpiAdapter& /*own*/, int thread) {
    for (int round = 0; round < 100; ++round) {
      int got = -1;
      std::array requests{adapter->receiveNonBlockingNoStat(&got, 1, previous, MPI_INT, thread),
                          adapter->sendNonBlockingNoStat(&round, 1, next, MPI_INT, thread)};
      adapter->waitAllRequests(view(requests));
      EXPECT_EQ(got, round);
    }
  });
}

}  // namespace
