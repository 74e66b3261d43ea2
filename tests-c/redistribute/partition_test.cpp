#include <limits>

#include "calls.hpp"

namespace calls {
namespace {

Longs own_values(std::size_t each) { return count_up(each, static_cast<Long>(each * rank())); }

TEST(PartitionByWeight, AllWeightsZeroGoToRankZero) {
  const Longs weights(3, 0);
  const std::size_t total = 3 * ranks();
  EXPECT_EQ(by_weight(own_values(3), weights.data()).value(),
            mine(count_up(total), all_on(0, total)));
}

TEST(PartitionByWeight, WeightlessRecordsAtTheEndGoToTheLastRank) {
  const Longs weights(ranks(), rank() == 0 ? 1 : 0);
  Starts starts = even(ranks());
  starts.back() = ranks() * ranks();
  EXPECT_EQ(by_weight(own_values(ranks()), weights.data()).value(),
            mine(count_up(starts.back()), starts));
}

TEST(PartitionByWeight, TheLargestWeightsDoNotOverflow) {
  const std::size_t total = 2000 * ranks();
  const Longs input = mine(count_up(total), all_on(0, total));
  const Longs weights(input.size(), std::numeric_limits<Long>::max());
  EXPECT_EQ(by_weight(input, weights.data()).value(), own_values(2000));
}

TEST(PartitionByWeight, ANegativeWeightIsTheSameErrorOnEveryRank) {
  Longs weights(2000, 1);
  weights[1500] = is_last() ? -7 : 1;
  const Longs input = own_values(2000);
  by_weight(input, weights.data())
      .expect_refused("rank " + std::to_string(ranks() - 1) + ": weight 1500 is negative: -7");
  EXPECT_EQ(input, own_values(2000));
  EXPECT_EQ(by_weight(input, nullptr).value(), input);
}

TEST(PartitionByCount, AZeroTotalChangesNothing) {
  EXPECT_EQ(by_count(own_values(2), 0).value(), own_values(2));
  EXPECT_EQ(by_count({}, 5).value(), Longs{});
}

TEST(PartitionByCount, TotalsThatDoNotDivideAreRefused) {
  by_count(own_values(3), 2).expect_refused("do not divide");
  by_count(own_values(3), 4).expect_refused("do not divide");
  by_count(own_values(3), std::numeric_limits<Long>::max()).expect_refused("do not divide");
  by_count(own_values(3), is_last() ? -1 : 3).expect_refused("-1");
}

TEST(PartitionBySplitter, KeysBelowTheFirstSplitterGoToRankZero) {
  const Long splitter = 100 + static_cast<Long>(rank());
  EXPECT_EQ(by_splitter(own_values(2), splitter).value(),
            mine(count_up(2 * ranks()), all_on(0, 2 * ranks())));
}

TEST(PartitionBySplitter, SplittersThatDescendSendAllToTheLastRank) {
  EXPECT_EQ(by_splitter(own_values(2), static_cast<Long>(ranks() - 1 - rank())).value(),
            mine(count_up(2 * ranks()), all_on(ranks() - 1, 2 * ranks())));
}

TEST(PartitionBySplitter, BothZerosEqualAZeroSplitter) {
  const std::vector<double> keys{0.0, -0.0, -0.0};
  const double zero = 0.0;
  const std::size_t expected = is_last() ? 3 * ranks() : 0;
  EXPECT_EQ(by_splitter(keys, zero).value().size(), expected);
  EXPECT_EQ(sort_index(keys, nullptr, &zero).value().size(), expected);
}

TEST(Arguments, OneRanksMistakeIsAnErrorOnAll) {
  const ferry_type type = ferry::detail::type_of<Long>();
  Longs values(2);
  Longs room(2);
  auto place = [&](int /*source*/, ferry_view& view) { view.data = room.data(); };
  const ferry_sink sink = ferry::detail::sink_of(place);
  const auto partition = [&](const Long* data, Long count, const ferry_sink* last_sink) {
    return is_last()
               ? ferry_partition_by_weight(world(), data, count, type, nullptr, last_sink, nullptr)
               : ferry_partition_by_weight(world(), values.data(), 2, type, nullptr, &sink,
                                           nullptr);
  };
  const ferry_sink refusing{[](void*, int, ferry_view*) { return false; }, nullptr};
  const ferry_sink idle{[](void*, int, ferry_view*) { return true; }, nullptr};

  EXPECT_EQ(partition(nullptr, 2, &sink), FERRY_ERR_ARGUMENT);
  EXPECT_EQ(partition(values.data(), -1, &sink), FERRY_ERR_ARGUMENT);
  EXPECT_EQ(partition(values.data(), 2, nullptr), FERRY_ERR_ARGUMENT);
  EXPECT_EQ(partition(values.data(), 2, &idle), FERRY_ERR_ARGUMENT);
  EXPECT_EQ(partition(room.data(), 2, &sink), FERRY_ERR_ARGUMENT) << "the output is the input";
  EXPECT_EQ(partition(values.data(), 2, &refusing), FERRY_ERR_REFUSED);
  EXPECT_EQ(partition(values.data(), 2, &sink), FERRY_OK);
}

TEST(Arguments, RanksMustMakeTheSameCall) {
  if (ranks() == 1) {
    GTEST_SKIP() << "needs two ranks";
  }
  const Long splitter = 0;
  EXPECT_EQ(is_last() ? sort(Longs{1}).status : by_count({1}, 1).status, FERRY_ERR_MISMATCH);
  EXPECT_EQ(is_last() ? sort(Longs{1}).status : sort(std::vector<double>{1}).status,
            FERRY_ERR_MISMATCH);
  EXPECT_EQ(sort_index(Longs{1}, nullptr, is_last() ? &splitter : nullptr).status,
            FERRY_ERR_MISMATCH);
}

}  // namespace
}  // namespace calls
