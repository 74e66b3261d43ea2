// Every form of data, through messages and the collectives that move it.
#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "checks.hpp"

namespace api {
namespace {

using Forms = Api;

Ints ints(int seed) { return Ints(static_cast<std::size_t>(seed * seed * 300), seed); }
std::string text(int seed) { return std::string(static_cast<std::size_t>(seed * 9), 'a') + "!"; }
Strings words(int seed) { return seed == 1 ? Strings() : Strings{text(seed), "", text(seed + 1)}; }

TEST_F(Forms, StructsTravel) {
  expect_travels(comm, [](int seed) { return Particle{seed, seed / 4.0}; });
}

TEST_F(Forms, VectorsTravel) { expect_travels(comm, ints); }

TEST_F(Forms, StringsTravel) { expect_travels(comm, text); }

TEST_F(Forms, VectorsOfStringsTravel) { expect_travels(comm, words); }

TEST_F(Forms, ThreeLevelsTravel) {
  const auto nested = [](int seed) { return std::vector<Strings>{words(seed), words(seed + 1)}; };
  comm.send(nested(rank), next);
  EXPECT_EQ(comm.receive<std::vector<Strings>>(previous), nested(previous));
  auto shared = nested(rank);
  comm.broadcast(shared, last);
  EXPECT_EQ(shared, nested(last));
}

TEST_F(Forms, ArraysPairsAndFlagsAreValues) {
  const auto pair = [](int seed) { return std::pair(std::array{seed, -seed}, 'x'); };
  EXPECT_TRUE(comm.all_gather(pair(rank)) == for_each_rank(pair));
  const auto is_odd = [](int seed) { return seed % 2 == 1; };
  EXPECT_EQ(comm.all_gather(is_odd(rank)), for_each_rank(is_odd));
}

TEST_F(Forms, ViewsAreSentAsWhatTheyPointAt) {
  const std::string own = text(rank);
  EXPECT_EQ(comm.all_gather(std::string_view(own)), for_each_rank(text));

  const Ints sent{rank, rank + 1, rank + 2};
  Ints room(4, -1);
  comm.send(ferry::Span(sent.data() + 1, 2), next);
  comm.receive(ferry::Span(room.data() + 1, 2), previous);
  EXPECT_EQ(room, (Ints{-1, previous + 1, previous + 2, -1}));
}

TEST_F(Forms, FlatGathersJoinInRankOrder) {
  Ints joined;
  for (const Ints& part : for_each_rank(ints)) {
    joined.insert(joined.end(), part.begin(), part.end());
  }
  EXPECT_EQ(comm.all_gather_flat(ints(rank)), joined);
  EXPECT_EQ(comm.gather_flat(ints(rank), last), rank == last ? joined : Ints());
}

TEST_F(Forms, AResultThatIsPassedInShrinksAndKeepsItsMemory) {
  std::vector<Ints> out(9, Ints(20'000, -1));
  const int* memory = out[0].data();
  comm.all_gather(ints(rank), out);
  EXPECT_EQ(out, for_each_rank(ints));
  EXPECT_EQ(out[0].data(), memory);
}

TEST_F(Forms, ShareDistributeAndCollectSkipTheOwnRank) {
  comm.share(rank + 1);
  EXPECT_EQ(comm.collect<int>(), for_each_rank([&](int r) { return r == rank ? 0 : r + 1; }));
  comm.distribute(for_each_rank([&](int r) { return text(r + 2 * rank); }));
  EXPECT_EQ(comm.collect<std::string>(),
            for_each_rank([&](int r) { return r == rank ? "" : text(rank + 2 * r); }));
}

TEST_F(Forms, AReceiveThatDoesNotFitLeavesTheMessage) {
  comm.send(Ints{1, 2, 3}, next);
  std::array<int, 2> too_short{};
  EXPECT_TRUE(fails(FERRY_ERR_MISMATCH, "", [&] { (void)comm.receive<std::string>(previous); }));
  EXPECT_TRUE(fails(FERRY_ERR_MISMATCH, "has size 2, but needs 3",
                    [&] { comm.receive(too_short, previous); }));
  EXPECT_TRUE(fails(FERRY_ERR_UNRECEIVED, "", [&] { comm.check_drained(); }));
  EXPECT_EQ(comm.receive<Ints>(previous), (Ints{1, 2, 3}));
  comm.check_drained();
}

TEST_F(Forms, NestedContainersOfAnotherTypeAreRefused) {
  comm.send(std::vector<Strings>{words(2)}, next);
  EXPECT_TRUE(fails(FERRY_ERR_MISMATCH, "element type",
                    [&] { (void)comm.receive<std::vector<std::vector<Ints>>>(previous); }));
}

TEST_F(Forms, BadArgumentsAreNamed) {
  std::vector<Ints> lists(static_cast<std::size_t>(size));
  EXPECT_TRUE(fails(FERRY_ERR_ARGUMENT, "same object", [&] { comm.all_to_all(lists, lists); }));
  lists.emplace_back();
  EXPECT_TRUE(fails(FERRY_ERR_ARGUMENT, "each rank", [&] { (void)comm.all_to_all(lists); }));
  EXPECT_TRUE(fails(FERRY_ERR_ARGUMENT, "rank", [&] { comm.send(1, size); }));
}

TEST_F(Forms, DerivedCommunicatorsHaveTheirOwnRanks) {
  const ferry::Comm reversed = comm.split(rank == 0 ? -1 : 0, -rank);
  EXPECT_EQ(static_cast<bool>(reversed), rank != 0);
  if (reversed) {
    EXPECT_EQ(reversed.rank(), last - rank);
    EXPECT_EQ(reversed.all_gather(rank).back(), 1);
  } else {
    EXPECT_TRUE(fails(FERRY_ERR_ARGUMENT, "empty", [&] { (void)reversed.all_gather(rank); }));
  }
  EXPECT_EQ(comm.subgroup({rank}).size(), 1);

  const ferry::Comm twin = comm.duplicate();
  comm.send(1, next);
  twin.send(2, next);
  EXPECT_EQ(twin.receive<int>(previous), 2);
  EXPECT_EQ(comm.receive<int>(previous), 1);
}

}  // namespace
}  // namespace api
