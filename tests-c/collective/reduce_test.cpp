// Values on which MPI libraries go wrong or differ. The wanted results are written out.
#include <cmath>
#include <limits>

#include "model/checks.hpp"

namespace model {
namespace {

using ferry::detail::builtin_op;
using ferry::detail::type_of;

/// Reduces one element and many, since they take different routes, and returns the result.
template <class T>
T reduced(const Comm& comm, T mine, std::uint32_t op) {
  std::vector<T> many(comm.size() <= 16 ? 20011 : 211, mine);
  require(ferry_all_reduce(comm, many.data(), many.data(), static_cast<std::int64_t>(many.size()),
                           type_of<T>(), builtin_op(op)));
  require(all_reduce_value(comm, mine, op));
  const auto same = [&](T value) {
    return std::isnan(mine) ? std::isnan(value)
                            : value == mine && std::signbit(value) == std::signbit(mine);
  };
  EXPECT_TRUE(std::all_of(many.begin(), many.end(), same));
  return mine;
}

template <class T>
void expect_unsigned_order(const Comm& comm) {
  const T high = std::numeric_limits<T>::max() / 2 + 2;
  const T mine = comm.rank() == 0 ? 1 : high;
  EXPECT_EQ(reduced(comm, mine, FERRY_MIN), 1U);
  EXPECT_EQ(reduced(comm, mine, FERRY_MAX), comm.size() == 1 ? 1U : high);
}

TEST(Reduce, UnsignedValuesWithTheTopBitSetAreLarge) {
  const Comm comm = Comm::fresh();
  expect_unsigned_order<std::uint8_t>(comm);
  expect_unsigned_order<std::uint16_t>(comm);
  expect_unsigned_order<std::uint32_t>(comm);
  expect_unsigned_order<std::uint64_t>(comm);
}

template <class T>
void expect_total_order(const Comm& comm) {
  for (const int odd_rank : {0, comm.last()}) {
    const bool odd = comm.rank() == odd_rank;
    const T nan_or_one = odd ? std::numeric_limits<T>::quiet_NaN() : 1;
    EXPECT_TRUE(std::isnan(reduced(comm, nan_or_one, FERRY_MIN)));
    EXPECT_TRUE(std::isnan(reduced(comm, nan_or_one, FERRY_MAX)));
    EXPECT_TRUE(std::signbit(reduced<T>(comm, odd ? -0.0 : 0.0, FERRY_MIN)));
    EXPECT_FALSE(std::signbit(reduced<T>(comm, odd ? 0.0 : -0.0, FERRY_MAX)));
  }
}

TEST(Reduce, MinAndMaxKeepANanAndOrderTheZeros) {
  const Comm comm = Comm::fresh();
  expect_total_order<float>(comm);
  expect_total_order<double>(comm);
  expect_total_order<long double>(comm);
}

TEST(Reduce, IntegerSumsWrap) {
  const Comm comm = Comm::fresh();
  EXPECT_EQ(reduced<std::uint8_t>(comm, 255, FERRY_SUM), 256 - comm.size());
  EXPECT_EQ(reduced<std::int16_t>(comm, 32767, FERRY_SUM),
            static_cast<std::int16_t>(32767 * comm.size()));
}

TEST(Reduce, LongDoubleKeepsItsPrecision) {
  const Comm comm = Comm::fresh();
  const long double fine = 1 + std::numeric_limits<long double>::epsilon();
  EXPECT_EQ(reduced(comm, comm.rank() == comm.last() ? fine : 0, FERRY_SUM), fine);
}

TEST(Reduce, AnyNonZeroIntegerIsTrue) {
  const Comm comm = Comm::fresh();
  const int truth = 2 << (comm.rank() % 8);
  EXPECT_NE(reduced(comm, truth, FERRY_AND), 0);
  EXPECT_EQ(reduced(comm, truth, FERRY_XOR) != 0, comm.size() % 2 == 1);
}

TEST(Reduce, InexactSumsGiveTheSameBitsOnEveryRankAndInEveryRun) {
  const Comm comm = Comm::fresh();
  for (const std::int64_t count : {1, 100, 30011}) {
    Random random(comm.rank());
    std::vector<double> terms(count);
    for (double& term : terms) {
      term = std::ldexp(static_cast<double>(random.next()), -random.below(40));
    }
    std::vector<double> first;
    for (int run = 0; run < 3; ++run) {
      std::vector<double> sums(count);
      require(
          ferry_all_reduce(comm, terms.data(), sums.data(), count, kDouble, builtin_op(FERRY_SUM)));
      if (run == 0) {
        first = sums;
        require(ferry_broadcast(comm, first.data(), count, kDouble, 0));
      }
      EXPECT_TRUE(sums == first) << count << " elements, run " << run;
    }
  }
}

}  // namespace
}  // namespace model
