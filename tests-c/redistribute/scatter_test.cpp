#include <limits>

#include "calls.hpp"

namespace calls {
namespace {

Longs identity() { return count_up(4, static_cast<Long>(4 * rank())); }

void expect_both_refuse(const Longs& index, const std::string& text) {
  const Longs values = identity();
  forward(values, index).expect_refused(text);
  reverse(values, index, 4).expect_refused(text);
  EXPECT_EQ(values, identity());
}

/// The identity, but the last rank's second entry is `position`.
Longs spoilt(Long position) {
  Longs index = identity();
  index[1] = is_last() ? position : index[1];
  return index;
}

TEST(Scatter, APositionOutOfRangeIsTheSameErrorOnEveryRank) {
  for (const Long position : {Long{-1}, static_cast<Long>(4 * ranks()),
                              std::numeric_limits<Long>::min(), std::numeric_limits<Long>::max()}) {
    expect_both_refuse(spoilt(position),
                       "rank " + std::to_string(ranks() - 1) +
                           ": index entry 1 is out of range: " + std::to_string(position));
  }
}

TEST(Scatter, APositionNamedTwiceIsTheSameErrorOnEveryRank) {
  const auto last = static_cast<Long>(4 * ranks() - 1);
  expect_both_refuse(spoilt(last), "names " + std::to_string(last) + " twice");
  expect_both_refuse(spoilt(0), "no permutation");
  expect_both_refuse(Longs(4, 0), "no permutation");
}

TEST(Scatter, APositionNamedByTwoRanksIsFoundThoughTheCountsMatch) {
  if (ranks() == 1) {
    GTEST_SKIP() << "needs two ranks";
  }
  Longs index = spoilt(0);
  index[1] = rank() == 0 ? static_cast<Long>(4 * ranks() - 3) : index[1];
  expect_both_refuse(index, "names 0 twice");
}

TEST(Scatter, ValuesThatMakeNoWholeRecordsAreRefused) {
  forward(Longs(5), identity()).expect_refused("do not divide");
  if (ranks() > 1) {
    const std::size_t values = 8U + (rank() == 0 ? 1U : 0U) - (is_last() ? 1U : 0U);
    forward(Longs(values), identity()).expect_refused("rank 0 has 9 values");
    reverse(Longs(values), identity(), 4).expect_refused("rank 0 has 9 values");
  }
}

TEST(Scatter, AZeroTotalChangesNothing) {
  EXPECT_EQ(forward(identity(), {}).value(), identity());
  EXPECT_EQ(reverse(Longs{}, identity(), 4).value(), Longs{});
}

TEST(ScatterReverse, WishesCountInAnyUnitOrElseGiveEvenParts) {
  const auto total = static_cast<Long>(4 * ranks());
  const Longs all_here = is_last() ? count_up(4 * ranks()) : Longs{};
  EXPECT_EQ(reverse(identity(), identity(), is_last() ? total : 0).value(), all_here);
  EXPECT_EQ(reverse(identity(), identity(), is_last() ? 3 * total : 0).value(), all_here);
  for (const Long wish : {Long{0}, Long{-1}, total + 1, std::numeric_limits<Long>::max()}) {
    EXPECT_EQ(reverse(identity(), identity(), is_last() ? wish : 0).value(), identity()) << wish;
  }
}

TEST(Scatter, RecordsOfEverySizeArriveWhole) {
  const std::size_t total = 3 * ranks();
  Longs index = count_up(total);
  std::reverse(index.begin(), index.end());
  for (std::size_t size = 1; size <= 70; ++size) {
    std::vector<unsigned char> before(total * size);
    std::iota(before.begin(), before.end(), 0);
    std::vector<unsigned char> after;
    for (const Long position : index) {
      const unsigned char* record = &before[static_cast<std::size_t>(position) * size];
      after.insert(after.end(), record, record + size);
    }
    EXPECT_EQ(forward(mine(before, even(total), size), mine(index, even(total))).value(),
              mine(after, even(total), size));
  }
}

}  // namespace
}  // namespace calls
