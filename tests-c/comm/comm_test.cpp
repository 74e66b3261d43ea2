// Making, setting up, sharing and freeing communicators.
#include <thread>

#include "model/checks.hpp"
#include "model/closing.hpp"
#include "model/usage.hpp"

namespace model {
namespace {

MPI_Comm raw_duplicate() {
  MPI_Comm raw = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &raw);
  return raw;
}

/// Sets `freed` when MPI frees the communicator.
void watch(MPI_Comm raw, bool& freed) {
  int key = MPI_KEYVAL_INVALID;
  const auto on_free = [](MPI_Comm /*comm*/, int /*key*/, void* flag, void* /*extra*/) {
    *static_cast<bool*>(flag) = true;
    return MPI_SUCCESS;
  };
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_free, &key, nullptr);
  MPI_Comm_set_attr(raw, key, &freed);
  MPI_Comm_free_keyval(&key);
}

void expect_sum_of_ranks(const Comm& comm) {
  int sum = comm.rank();
  EXPECT_TRUE(ok(all_reduce_value(comm, sum)));
  EXPECT_EQ(sum, comm.size() * comm.last() / 2);
}

TEST(Comm, SetUpGivesTheLaneUnlessItIsOff) {
  const Comm comm = Comm::fresh();
  const ferry_lane_info lane = comm.lane();
  EXPECT_EQ(lane.neighbours, lane_is_on() ? comm.last() : 0);
  EXPECT_LE(lane.shared_bytes, 4 * kMiB);
  if (comm.size() > 1) {
    EXPECT_EQ(lane.collectives, lane_is_on());
    EXPECT_EQ(std::string(lane.reason).find("FERRY_LANE") == std::string::npos, lane_is_on());
  }
}

TEST(Comm, AShortLivedCommunicatorPaysForNoSetUp) {
  const Comm comm = Comm::wrap(raw_duplicate(), FERRY_OWNED);
  for (int call = 1; call <= 40; ++call) {
    expect_sum_of_ranks(comm);
    if (call == 10) {
      EXPECT_EQ(comm.lane().shared_bytes, 0U);
    }
  }
  EXPECT_EQ(comm.lane().neighbours, lane_is_on() ? comm.last() : 0);
}

TEST(Comm, AnyCollectiveMayBeTheOneThatSetsUp) {
  for (const Form& form : kForms) {
    const Comm comm = Comm::wrap(raw_duplicate(), FERRY_OWNED);
    EXPECT_TRUE(matches_model(comm, Collective{form, 150000, kInt64, FERRY_SUM, 0, 3}));
    expect_sum_of_ranks(comm);
  }
}

TEST(Comm, SplitOrdersByKeyAndLeavesOutNegativeColours) {
  const Comm world = Comm::world(FERRY_PRIVATE);
  const bool left_out = world.rank() == 1;
  ferry_comm* handle = nullptr;
  EXPECT_TRUE(ok(ferry_comm_split(world, left_out ? -1 : 5, -world.rank(), &handle)));
  const Comm part(handle);
  EXPECT_EQ(handle == nullptr, left_out);
  if (handle != nullptr) {
    EXPECT_EQ(part.size(), std::max(world.last(), 1));
    EXPECT_EQ(part.rank(), world.rank() == 0 ? part.last() : world.last() - world.rank());
    exercise(part);
  }
}

TEST(Comm, ASubgroupFollowsTheOrderOfItsList) {
  const Comm world = Comm::world();
  const std::array<int, 2> ranks{world.last(), 0};
  ferry_comm* handle = nullptr;
  EXPECT_TRUE(ok(ferry_comm_subgroup(world, ranks.data(), std::min(world.size(), 2), &handle)));
  const Comm group(handle);
  EXPECT_EQ(handle != nullptr, world.rank() == 0 || world.rank() == world.last());
  if (handle != nullptr) {
    EXPECT_EQ(ranks.at(group.rank()), world.rank());
    expect_sum_of_ranks(group);
  }
}

TEST(Comm, OnlyTheLastOwningHandleFreesTheCommunicator) {
  MPI_Comm raw = raw_duplicate();
  bool freed = false;
  watch(raw, freed);
  expect_sum_of_ranks(Comm::wrap(raw));
  EXPECT_FALSE(freed) << "by a handle that does not own it";

  ferry_comm* copy = nullptr;
  EXPECT_TRUE(ok(ferry_comm_copy(Comm::wrap(raw, FERRY_OWNED), &copy)));
  EXPECT_FALSE(freed) << "while a copy lives";
  expect_sum_of_ranks(Comm(copy));
  EXPECT_TRUE(freed);
}

TEST(Comm, DetachHandsTheCommunicatorToTheCaller) {
  ferry_comm* handle = nullptr;
  require(ferry_comm_duplicate(Comm::world(), &handle));
  bool freed = false;
  watch(ferry_comm_mpi(handle), freed);
  MPI_Comm raw = ferry_comm_detach(handle);
  EXPECT_FALSE(freed);
  MPI_Comm_free(&raw);
}

TEST(Comm, HandlesOfOneCommunicatorShareItsMessages) {
  const Comm first = Comm::with_lent_tags();
  EXPECT_TRUE(ok(send_value(first, 4, first.next())));
  int value = 0;
  EXPECT_TRUE(ok(receive_value(Comm::wrap(ferry_comm_mpi(first)), value, first.previous())));
  EXPECT_EQ(value, 4);
}

TEST(Comm, AHandleOfAFreedCommunicatorGivesAnError) {
  MPI_Comm raw = raw_duplicate();
  const Comm comm = Comm::wrap(raw, FERRY_PRIVATE);
  MPI_Comm_free(&raw);
  EXPECT_TRUE(fails(ferry_barrier(comm), FERRY_ERR_STATE, {"freed"}));
}

TEST(Comm, RanksMayFreeCommunicatorsInDifferentOrders) {
  std::vector<Comm> comms;
  comms.push_back(Comm::fresh());
  comms.push_back(Comm::fresh());
  const int first = comms[0].rank() % 2;
  comms.erase(comms.begin() + first);
  MPI_Barrier(MPI_COMM_WORLD);
  comms.clear();
  EXPECT_TRUE(freed_lanes_are_unmapped());
}

TEST(Comm, APendingWildcardReceiveGetsNoneOfFerrysMessages) {
  MPI_Comm raw = raw_duplicate();
  int value = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, raw, &request);
  const Comm comm = Comm::wrap(raw, FERRY_PRIVATE | FERRY_OWNED);
  exercise(comm);
  const int own = 12345;
  MPI_Send(&own, 1, MPI_INT, comm.rank(), 3, raw);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(value, own);
}

TEST(Comm, TheCallersErrorHandlerStaysAsItIs) {
  const Comm comm = Comm::fresh();
  expect_sum_of_ranks(comm);
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(ferry_comm_mpi(comm), &handler);
  EXPECT_TRUE(handler == MPI_ERRORS_ARE_FATAL);
  MPI_Errhandler_free(&handler);
}

TEST(Comm, AnIntercommunicatorKeepsMpisMeaning) {
  const Comm world = Comm::world();
  if (world.size() != 4) {
    GTEST_SKIP() << "needs 4 ranks";
  }
  const bool alone = world.rank() == 0;
  MPI_Comm side = MPI_COMM_NULL;
  MPI_Comm bridge = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, alone ? 0 : 1, 0, &side);
  MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, alone ? 1 : 0, 0, &bridge);
  const Comm comm = Comm::wrap(bridge, FERRY_OWNED);
  for (int call = 0; call < 40; ++call) {
    const int mine = 10 + world.rank();
    int theirs = 0;
    EXPECT_TRUE(
        ok(ferry_all_reduce(comm, &mine, &theirs, 1, kInt32, {FERRY_SUM, nullptr, nullptr})));
    EXPECT_EQ(theirs, alone ? 11 + 12 + 13 : 10);
  }
  MPI_Comm_free(&side);
}

TEST(ManyComms, FifteenHundredAreInUseAtOnce) {
  std::vector<Comm> comms;
  std::size_t shared_bytes = 0;
  for (int index = 0; index < 1500; ++index) {
    comms.push_back(Comm::wrap(raw_duplicate(), FERRY_OWNED));
    require(ferry_comm_set_up(comms.back()));
    shared_bytes += comms.back().lane().shared_bytes;
  }
  for (const Comm& comm : comms) {
    expect_sum_of_ranks(comm);
  }
  EXPECT_GT(shared_bytes, 0U);
  EXPECT_LE(shared_bytes, 64 * kMiB);
  comms.clear();
  EXPECT_TRUE(Comm::fresh().lane().collectives) << "freeing returns the shared memory";
}

TEST(Churn, AHundredThousandMadeAndFreedLeakNothing) {
  const auto churn = [](int count) {
    for (int index = 0; index < count; ++index) {
      expect_sum_of_ranks(index % 50 == 0 ? Comm::fresh()
                                          : Comm::wrap(raw_duplicate(), FERRY_OWNED));
    }
  };
  churn(1000);
  const std::int64_t heap = heap_bytes();
  const int files = open_files();
  churn(100000);
  EXPECT_LT(heap_bytes() - heap, 100000) << "a byte a communicator";
  EXPECT_EQ(open_files(), files);
  EXPECT_TRUE(freed_lanes_are_unmapped());
}

TEST(Threads, UseDifferentCommunicatorsAtOnce) {
  std::vector<std::thread> threads;
  threads.reserve(3);
  for (int index = 0; index < 3; ++index) {
    threads.emplace_back([raw = raw_duplicate(), index] {
      const Comm comm = Comm::wrap(raw, FERRY_PRIVATE | FERRY_OWNED);
      Random random(index);
      for (int round = 0; round < 100; ++round) {
        pass_on(comm, random_message(random, 18, true));
        EXPECT_TRUE(matches_model(comm, random_collective(random, comm.size(), 18)));
      }
    });
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
}

TEST(Threads, EachHasItsOwnLastError) {
  const Comm comm = Comm::world();
  const ferry_status status = ferry_broadcast(comm, nullptr, 0, kByte, 1234);
  std::thread([&] { EXPECT_NE(ferry_broadcast(comm, nullptr, 0, kByte, 5678), FERRY_OK); }).join();
  EXPECT_TRUE(fails(status, FERRY_ERR_ARGUMENT, {"1234"}));
}

}  // namespace
}  // namespace model
