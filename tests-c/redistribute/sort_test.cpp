#include <array>
#include <atomic>
#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <stdexcept>

#include "calls.hpp"

namespace calls {
namespace {

using Less = std::function<bool(Long, Long)>;

Longs shuffled(std::size_t count) {
  Longs values = count_up(count);
  std::shuffle(values.begin(), values.end(), std::mt19937_64(count));
  return values;
}

template <class T>
void expect_whole_range_sorted() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> all{Limits::max(), Limits::lowest(), Limits::min(), T{0}};
  std::mt19937_64 random(sizeof(T));
  for (int i = 0; i < 500; ++i) {
    all.push_back(static_cast<T>(static_cast<Long>(random()) >> (i % 64)));
  }
  const std::vector<T> input = mine(all, even(all.size()));
  std::sort(all.data(), all.data() + all.size());
  EXPECT_EQ(sort(input).value(), mine(all, even(all.size())));
}

TEST(Sort, EveryKindOfNumberSortsOverItsWholeRange) {
  expect_whole_range_sorted<std::int8_t>();
  expect_whole_range_sorted<std::uint8_t>();
  expect_whole_range_sorted<std::int16_t>();
  expect_whole_range_sorted<std::uint16_t>();
  expect_whole_range_sorted<std::int32_t>();
  expect_whole_range_sorted<std::uint32_t>();
  expect_whole_range_sorted<std::int64_t>();
  expect_whole_range_sorted<std::uint64_t>();
  expect_whole_range_sorted<float>();
  expect_whole_range_sorted<double>();
}

template <class T>
void expect_special_values_placed() {
  const T nan = std::numeric_limits<T>::quiet_NaN();
  const T infinity = std::numeric_limits<T>::infinity();
  const std::vector<T> all{-nan, 0, infinity, nan, -T{0}, -infinity, 1};
  const Starts starts = even(all.size());
  const std::vector<T> want = mine<T>({-infinity, -T{0}, 0, 1, infinity, nan, -nan}, starts);
  const std::vector<T> got = sort(mine(all, starts)).value();
  const auto same = [](T left, T right) {
    return std::signbit(left) == std::signbit(right) &&
           (left == right || (std::isnan(left) && std::isnan(right)));
  };
  EXPECT_TRUE(std::equal(got.begin(), got.end(), want.begin(), want.end(), same));
  EXPECT_EQ(sort_index(mine(all, starts)).value(), mine<Long>({5, 4, 1, 6, 2, 3, 0}, starts));
}

TEST(Sort, MinusZeroComesBeforeZeroAndNanLast) {
  expect_special_values_placed<float>();
  expect_special_values_placed<double>();
}

TEST(Sort, EqualKeysSpreadEvenlyInFewComparisons) {
  std::atomic<std::size_t> comparisons{0};
  Less less = [&](Long left, Long right) {
    ++comparisons;
    return left < right;
  };
  const ferry_order order = ferry::detail::order_of<Long>(less);
  Longs all(10000, 7);
  all.back() = 6;
  const Longs input = mine(all, all_on(0, all.size()));
  EXPECT_EQ(sort(input).value(), mine(sorted(all), even(all.size())));
  EXPECT_EQ(sort(input, &order).value(), mine(sorted(all), even(all.size())));
  EXPECT_LT(comparisons, 8 * all.size());
}

TEST(Sort, LessOrEqualStillSorts) {
  Less less = std::less_equal<>();
  const ferry_order order = ferry::detail::order_of<Long>(less);
  Longs all = shuffled(5000);
  std::transform(all.begin(), all.end(), all.begin(), [](Long value) { return value % 3; });
  const Starts starts = even(all.size());
  EXPECT_EQ(sort(mine(all, starts), &order).value(), mine(sorted(all), starts));
}

TEST(Sort, ABrokenOrderLosesNoRecordAndStaysEven) {
  std::atomic<std::uint64_t> asked{rank()};
  const std::array<Less, 5> broken{
      [](Long, Long) { return true; }, [](Long left, Long right) { return left != right; },
      [](Long left, Long right) { return (left + 1) % 3 == right % 3; },
      [](Long left, Long right) { return rank() % 2 == 0 ? left < right : left > right; },
      [&](Long, Long) { return (++asked * 0x9E3779B97F4A7C15U) >> 63U == 1; }};
  for (const Less& less : broken) {
    const ferry_order order = ferry::detail::order_of<Long>(less);
    const std::size_t total = &less == &broken.back() ? 25000 : 1000;
    const Longs input = mine(shuffled(total), ranks() == 2 ? all_on(1, total) : even(total));
    const Long splitter = static_cast<Long>(100 * rank());

    const Longs records = sort(input, &order, &kThreeThreads).value();
    EXPECT_EQ(records.size(), mine(count_up(total), even(total)).size());
    EXPECT_EQ(sorted(joined(records)), count_up(total));
    EXPECT_EQ(sorted(joined(sort_index(input, &order, &splitter).value())), count_up(total));
    EXPECT_EQ(sorted(joined(by_splitter(input, splitter, &order).value())), count_up(total));
  }
}

TEST(Sort, AnExceptionFromTheComparisonReachesTheCaller) {
  Less less = [](Long, Long) -> bool { throw std::range_error("no order"); };
  const ferry_order order = ferry::detail::order_of<Long>(less);
  EXPECT_THROW(sort(shuffled(100), &order), std::range_error);
  EXPECT_EQ(sort(count_up(1, static_cast<Long>(rank()))).value().size(), 1U);
}

TEST(Sort, TheComparisonSeesAlignedRecords) {
  struct alignas(64) Wide {
    Long key;
  };
  bool aligned = true;
  auto less = [&](const Wide& left, const Wide& right) {
    const auto bits =
        reinterpret_cast<std::uintptr_t>(&left) | reinterpret_cast<std::uintptr_t>(&right);
    aligned = aligned && bits % alignof(Wide) == 0;
    return left.key < right.key;
  };
  const ferry_order order = ferry::detail::order_of<Wide>(less);
  const Longs all = shuffled(300);
  std::vector<Wide> keys;
  for (const Long key : mine(all, even(300))) {
    keys.push_back({key});
  }
  const Longs index = sort_index(keys, &order).value();
  EXPECT_EQ(forward(mine(all, even(300)), index).value(), mine(count_up(300), even(300)));
  EXPECT_TRUE(aligned);
}

TEST(Sort, RecordsWithoutAnOrderAreRefused) {
  sort(std::vector<std::array<char, 3>>(2)).expect_refused("needs an order");
  ferry_order order{};
  sort(Longs(2), &order).expect_refused("less");
  order.less = [](void*, const void*, const void*) { return false; };
  order.alignment = 3;
  sort(Longs(2), &order).expect_refused("alignment");
}

TEST(Sort, WithoutACommunicatorItSortsThisProcessAlone) {
  const auto alone = [](const ferry_comm* /*world*/, auto... arguments) {
    return ferry_sort(nullptr, arguments...);
  };
  const std::size_t count = 50 + rank();
  EXPECT_EQ(call<Long>(alone, nullptr, shuffled(count), nullptr).value(), count_up(count));
}

}  // namespace
}  // namespace calls
