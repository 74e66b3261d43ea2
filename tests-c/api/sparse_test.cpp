// Sparse exchange.
#include <chrono>
#include <map>
#include <random>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "checks.hpp"

namespace api {
namespace {

using Sparse = Api;
using Messages = std::map<int, Ints>;

/// What `from` sends in a round: every rank can work it out. Sizes go from nothing to 280 kB.
Messages sent_by(int from, int round, int size) {
  std::mt19937 random(static_cast<unsigned>(round * 100 + from));
  Messages messages;
  for (int to = 0; to < size; ++to) {
    if (random() % 3 == 0) {
      const std::size_t longest = random() % 20 == 0 ? 70'000 : 1U << (random() % 12);
      messages[to] = Ints(random() % longest, (round * 10 + from) * 10 + to);
    }
  }
  return messages;
}

TEST_F(Sparse, RoundsNeverTakeEachOthersMessages) {
  Messages got;
  for (int round = 0; round < 150; ++round) {
    if (round % 16 == rank) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    comm.sparse_exchange(sent_by(rank, round, size), got);
    Messages want;
    for (int from = 0; from < size; ++from) {
      Messages sent = sent_by(from, round, size);
      if (sent.count(rank) > 0) {
        want[from] = std::move(sent[rank]);
      }
    }
    EXPECT_TRUE(got == want) << "round " << round;
  }
}

TEST_F(Sparse, AnEmptyMessageDiffersFromNone) {
  EXPECT_EQ(comm.sparse_exchange(Messages()), Messages());
  EXPECT_EQ(comm.sparse_exchange(Messages{{next, {}}}), (Messages{{previous, {}}}));
}

TEST_F(Sparse, OtherMessagesStayWhereTheyAre) {
  comm.send(Ints{-1}, next);
  EXPECT_EQ(comm.sparse_exchange(Messages{{next, {rank}}}), (Messages{{previous, {previous}}}));
  EXPECT_EQ(comm.receive<Ints>(previous), Ints{-1});
}

TEST_F(Sparse, ABadDestinationIsRefusedBeforeAnythingIsSent) {
  using List = std::vector<std::pair<int, Ints>>;
  const auto exchange = [&](const List& list) { return comm.sparse_exchange(list); };
  EXPECT_TRUE(fails(FERRY_ERR_ARGUMENT, "rank", [&] { exchange({{0, {1}}, {size, {1}}}); }));
  EXPECT_TRUE(fails(FERRY_ERR_ARGUMENT, "rank", [&] { exchange({{-1, {1}}}); }));
  EXPECT_TRUE(fails(FERRY_ERR_ARGUMENT, "two messages", [&] {
    exchange({{last, {1}}, {0, {}}, {last, {2}}});
  }));
  EXPECT_EQ(exchange({{next, {3}}}), (Messages{{previous, {3}}}));
}

TEST_F(Sparse, ASinkThatRefusesDoesNotHoldUpTheOtherRanks) {
  const Ints sent(50'000, rank);
  const ferry_message message{next, sent.data(), 50'000};
  const ferry_sink refuse{[](void*, int, ferry_view*) { return false; }, nullptr};
  if (rank == 0) {
    EXPECT_EQ(
        ferry_sparse_exchange(comm.get(), &message, 1, &refuse, ferry::detail::type_of<int>()),
        FERRY_ERR_REFUSED);
  } else {
    EXPECT_TRUE(comm.sparse_exchange(Messages{{next, sent}}).at(previous) ==
                Ints(50'000, previous));
  }
  EXPECT_EQ(comm.sparse_exchange(Messages{{next, {3}}}), (Messages{{previous, {3}}}));
}

TEST_F(Sparse, NullPointersAreErrors) {
  const ferry_type type = ferry::detail::type_of<int>();
  const ferry_sink refuse{[](void*, int, ferry_view*) { return false; }, nullptr};
  const ferry_message no_data{0, nullptr, 1};
  EXPECT_EQ(ferry_sparse_exchange(comm.get(), nullptr, 1, &refuse, type), FERRY_ERR_ARGUMENT);
  EXPECT_EQ(ferry_sparse_exchange(comm.get(), &no_data, 1, &refuse, type), FERRY_ERR_ARGUMENT);
  EXPECT_EQ(ferry_sparse_exchange(comm.get(), nullptr, 0, nullptr, type), FERRY_ERR_ARGUMENT);
  EXPECT_EQ(ferry_sparse_exchange(comm.get(), nullptr, 0, &refuse, type), FERRY_OK);
}

}  // namespace
}  // namespace api
