// Reductions, sorts and partitions.
#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "checks.hpp"

namespace api {
namespace {

using Reductions = Api;

int sum_to(int n) { return n * (n + 1) / 2; }

TEST_F(Reductions, EveryBuiltinOperationIsItsOwn) {
  const int own = rank * 5 + 6;
  const Ints all = for_each_rank([](int r) { return r * 5 + 6; });
  const auto folded = [&](auto op) { return std::accumulate(all.begin() + 1, all.end(), 6, op); };
  EXPECT_EQ(comm.all_reduce(own), folded(std::plus()));
  EXPECT_EQ(comm.all_reduce(own * 1.0, ferry::product),
            std::accumulate(all.begin(), all.end(), 1.0, std::multiplies()));
  EXPECT_EQ(comm.all_reduce(own, ferry::min), 6);
  EXPECT_EQ(comm.all_reduce(own, ferry::max), all.back());
  EXPECT_EQ(comm.all_reduce(own, ferry::bit_and), folded(std::bit_and()));
  EXPECT_EQ(comm.all_reduce(own, ferry::bit_or), folded(std::bit_or()));
  EXPECT_EQ(comm.all_reduce(own, ferry::bit_xor), folded(std::bit_xor()));
  EXPECT_EQ(comm.all_reduce(rank == 0, ferry::logical_and), size == 1);
  EXPECT_TRUE(comm.all_reduce(rank == 0, ferry::logical_or));
  EXPECT_EQ(comm.all_reduce(true, ferry::logical_xor), size % 2 == 1);
}

TEST_F(Reductions, ContainersCombineElementByElement) {
  Ints in_place{1, rank};
  comm.all_reduce(in_place, in_place, ferry::sum);
  EXPECT_EQ(in_place, (Ints{size, sum_to(last)}));

  using Points = std::vector<std::array<int, 2>>;
  EXPECT_EQ(comm.all_reduce(Points{{rank, -rank}}, ferry::max), (Points{{last, 0}}));
  EXPECT_EQ(comm.all_reduce(std::vector<Ints>{{1}, {}, {rank, 2}}),
            (std::vector<Ints>{{size}, {}, {sum_to(last), 2 * size}}));
  EXPECT_EQ(comm.all_reduce(std::complex<double>(1, rank)),
            std::complex<double>(size, sum_to(last)));
}

TEST_F(Reductions, StructsUseTheirOwnOperator) {
  EXPECT_EQ(comm.all_reduce(Particle{rank, 0.5}), (Particle{sum_to(last), size * 0.5}));
  EXPECT_EQ(comm.all_reduce(std::pair(rank % 2, -rank), ferry::min), std::pair(0, -(last / 2 * 2)));
}

TEST_F(Reductions, AFunctionGetsTheLowerRanksOnTheLeft) {
  const auto ends = [](Particle a, Particle b) { return Particle{a.number, b.mass}; };
  EXPECT_EQ(comm.all_reduce(Particle{rank, rank * 1.0}, ends), (Particle{0, last * 1.0}));
}

TEST_F(Reductions, OnlyTheRootGetsAResult) {
  EXPECT_EQ(comm.reduce(Ints{rank}, ferry::sum, last), rank == last ? Ints{sum_to(last)} : Ints());
}

TEST_F(Reductions, ScansCoverTheLowerRanks) {
  EXPECT_EQ(comm.scan(rank + 1), sum_to(rank + 1));
  Ints own{rank + 1};
  comm.exclusive_scan(own, own, ferry::sum);
  EXPECT_EQ(own, Ints{sum_to(rank)});
}

class Redistribution : public Api {
 protected:
  /// Distinct keys in no order, and more of them on higher ranks.
  [[nodiscard]] Ints keys() const {
    Ints made;
    for (int i = 0; i < 10 + rank * 30; ++i) {
      made.push_back((i * size + rank) * 7919 % 10'007);
    }
    return made;
  }

  Ints items = keys();
  Ints all = comm.all_gather_flat(items);
};

TEST_F(Redistribution, SortOrdersAcrossRanks) {
  comm.sort(items);
  std::sort(all.begin(), all.end());
  EXPECT_EQ(comm.all_gather_flat(items), all);
  comm.sort(items, std::greater());
  EXPECT_EQ(comm.all_gather_flat(items), Ints(all.rbegin(), all.rend()));
}

TEST_F(Redistribution, PartitionsKeepTheOrder) {
  const std::size_t before = items.size();
  comm.partition(items);
  EXPECT_LE(comm.all_reduce(items.size(), ferry::max),
            comm.all_reduce(items.size(), ferry::min) + 1);
  comm.partition_by_count(items, before);
  EXPECT_EQ(items, keys());

  comm.partition_by_weight(items, Ints(items.size(), rank == 0 ? 1000 : 1));
  EXPECT_EQ(comm.all_gather_flat(items), all);
  EXPECT_TRUE(rank == last || items.size() <= 6);
  EXPECT_TRUE(fails(FERRY_ERR_ARGUMENT, "weights",
                    [&] { comm.partition_by_weight(items, Ints(items.size() + 1)); }));
}

TEST_F(Redistribution, ASplitterStartsTheShare) {
  comm.sort(items);
  comm.partition_by_splitter(items, rank * 1000);
  const auto is_elsewhere = [&](int key) { return std::min(key / 1000, last) != rank; };
  all.erase(std::remove_if(all.begin(), all.end(), is_elsewhere), all.end());
  std::sort(all.begin(), all.end());
  EXPECT_EQ(items, all);
}

TEST_F(Redistribution, AnIndexSortsAndUnsorts) {
  const std::vector<std::int64_t> index = comm.sort_index(items);
  comm.permute(items, index);
  std::sort(all.begin(), all.end());
  EXPECT_EQ(comm.all_gather_flat(items), all);
  comm.unpermute(items, index, keys().size());
  EXPECT_EQ(items, keys());
}

}  // namespace
}  // namespace api
