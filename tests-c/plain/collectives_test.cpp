#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "fixture.hpp"

namespace {

using namespace fixture;

/// Element `i` of what rank `from` has for rank `to`.
int value(int from, int to, std::int64_t i) {
  return from * 1000000 + to * 1000 + static_cast<int>(i);
}

/// One block for each rank, in a shuffled order with gaps.
struct Layout {
  Layout(Counts block_counts, std::mt19937& random)
      : counts(std::move(block_counts)), offsets(counts.size()) {
    Ints order = counting(static_cast<int>(counts.size()), 0);
    std::shuffle(order.begin(), order.end(), random);
    for (const int peer : order) {
      offsets[peer] = length + static_cast<int>(random() % 40);
      length = offsets[peer] + counts[peer];
    }
  }

  Layout(int ranks, std::int64_t count)
      : counts(ranks, count), offsets(ranks), length(ranks * count) {
    std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), std::int64_t{0});
  }

  /// The buffer, with `stride` integers to an element and -1 wherever nothing is written.
  template <class Value>
  Ints filled(int stride, Value of) const {
    Ints values = blank(stride);
    for (int peer = 0; peer < static_cast<int>(counts.size()); ++peer) {
      for (std::int64_t i = 0; i < counts[peer]; ++i) {
        values[(offsets[peer] + i) * stride] = of(peer, i);
      }
    }
    return values;
  }

  Ints blank(int stride) const { return Ints(length * stride, -1); }

  Counts counts, offsets;
  std::int64_t length = 0;
};

class Started : public PlainTest {
 public:
  /// Runs `check` on random cases that all ranks draw alike.
  template <class Check>
  void for_cases(Check check) {
    const Spaced spaced;
    for (unsigned seed = 0; seed < 12; ++seed) {
      SCOPED_TRACE(seed);
      random.seed(seed);
      root = static_cast<int>(random() % size);
      stride = seed % 3 == 2 ? 2 : 1;
      type = std::array{kInt, ferry_type{FERRY_OPAQUE, sizeof(int), 0}, spaced.type()}[seed % 3];
      check();
    }
  }

  std::int64_t some_count() { return random() % 4 == 0 ? 0 : static_cast<int>(random() % 200); }

  Ints block(int from, int to, std::int64_t count) const {
    return Layout(1, count).filled(stride, [&](int, std::int64_t i) { return value(from, to, i); });
  }
  Ints from_all(const Layout& layout, int to) const {
    return layout.filled(stride, [&](int peer, std::int64_t i) { return value(peer, to, i); });
  }
  Ints to_all(const Layout& layout) const {
    return layout.filled(stride, [&](int peer, std::int64_t i) { return value(rank, peer, i); });
  }

  std::mt19937 random;
  int root = 0;
  int stride = 1;
  ferry_type type = kInt;
};

TEST_F(Started, BroadcastAndBarrierMatchRawMpi) {
  Ints data = counting(500, rank);
  if (rank % 2 == 0) {
    finish(ferry_start_broadcast(comm, data.data(), 500, kInt, size - 1, &request));
    finish(ferry_start_barrier(comm, &request));
  } else {
    MPI_Ibcast(data.data(), 500, MPI_INT, size - 1, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  EXPECT_EQ(data, counting(500, size - 1));
}

TEST_F(Started, EqualBlocksFollowTheModel) {
  for_cases([&] {
    const std::int64_t count = some_count();
    const Layout layout(size, count);
    const Ints mine = block(rank, 0, count);
    const Ints shares = to_all(layout);
    Ints all = layout.blank(stride);
    int* at_root = rank == root ? all.data() : nullptr;
    finish(ferry_start_gather(comm, mine.data(), at_root, count, type, root, &request));
    EXPECT_EQ(all, rank == root ? from_all(layout, 0) : layout.blank(stride));
    all = layout.blank(stride);
    finish(ferry_start_all_gather(comm, mine.data(), all.data(), count, type, &request));
    EXPECT_EQ(all, from_all(layout, 0));
    finish(ferry_start_all_to_all(comm, shares.data(), all.data(), count, type, &request));
    EXPECT_EQ(all, from_all(layout, rank));
    Ints share(mine.size(), -1);
    const int* from_root = rank == root ? shares.data() : nullptr;
    finish(ferry_start_scatter(comm, from_root, share.data(), count, type, root, &request));
    EXPECT_EQ(share, block(root, rank, count));
  });
}

TEST_F(Started, UnequalBlocksFollowTheModel) {
  for_cases([&] {
    std::vector<Counts> sent(size, Counts(size));
    Counts received;
    for (Counts& row : sent) {
      std::generate(row.begin(), row.end(), [&] { return some_count(); });
      received.push_back(row[rank]);
    }
    const Layout layout(sent[0], random);
    const std::int64_t count = sent[0][rank];
    const Ints mine = block(rank, 0, count);
    const std::int64_t* counts = rank == root ? layout.counts.data() : nullptr;
    const std::int64_t* offsets = layout.offsets.data();
    Ints all = layout.blank(stride);
    finish(ferry_start_gather_v(comm, mine.data(), count, all.data(), counts, offsets, type, root,
                                &request));
    EXPECT_EQ(all, rank == root ? from_all(layout, 0) : layout.blank(stride));
    all = layout.blank(stride);
    finish(ferry_start_all_gather_v(comm, mine.data(), count, all.data(), layout.counts.data(),
                                    offsets, type, &request));
    EXPECT_EQ(all, from_all(layout, 0));
    all = to_all(layout);
    Ints share(mine.size(), -1);
    finish(ferry_start_scatter_v(comm, all.data(), counts, offsets, share.data(), count, type, root,
                                 &request));
    EXPECT_EQ(share, block(root, rank, count));

    // The arrays are gone before the call ends, and raw MPI ends it.
    const Layout in(sent[rank], random);
    const Layout out(received, random);
    const Ints shares = to_all(in);
    all = out.blank(stride);
    EXPECT_OK(ferry_start_all_to_all_v(
        comm, shares.data(), Counts(in.counts).data(), Counts(in.offsets).data(), all.data(),
        Counts(out.counts).data(), Counts(out.offsets).data(), type, &request));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ(all, from_all(out, rank));
  });
}

TEST_F(Started, TheOwnBlockMayBeInPlace) {
  const Layout layout(size, 100);
  const auto only_own = [&] {
    return layout.filled(
        1, [&](int peer, std::int64_t i) { return peer == rank ? value(rank, 0, i) : -1; });
  };
  Ints all = only_own();
  finish(ferry_start_all_gather(comm, &all[100L * rank], all.data(), 100, kInt, &request));
  EXPECT_EQ(all, from_all(layout, 0));
  all = only_own();
  finish(ferry_start_all_gather_v(comm, &all[100L * rank], 100, all.data(), layout.counts.data(),
                                  nullptr, kInt, &request));
  EXPECT_EQ(all, from_all(layout, 0));
  all = only_own();
  finish(ferry_start_gather(comm, &all[100L * rank], all.data(), 100, kInt, 0, &request));
  EXPECT_EQ(all, rank == 0 ? from_all(layout, 0) : only_own());
  all = to_all(layout);
  finish(ferry_start_scatter(comm, all.data(), all.data(), 100, kInt, 0, &request));
  EXPECT_EQ(all[99], value(0, rank, 99));
  all = to_all(layout);
  finish(ferry_start_all_to_all(comm, all.data(), all.data(), 100, kInt, &request));
  EXPECT_EQ(all, from_all(layout, rank));
}

TEST_F(Started, ReductionsFollowTheModel) {
  for (const int count : {0, 1, 777}) {
    const auto sum_below = [&](int ranks) {
      return Layout(1, count).filled(1, [&](int, std::int64_t i) {
        return ranks * (ranks - 1) / 2 + ranks * static_cast<int>(i);
      });
    };
    const Ints mine = counting(count, rank);
    const ferry_op sum = builtin_op(FERRY_SUM);
    Ints got(count, -1);
    finish(ferry_start_reduce(comm, mine.data(), rank == 0 ? got.data() : nullptr, count, kInt, sum,
                              0, &request));
    EXPECT_EQ(got, rank == 0 ? sum_below(size) : Ints(count, -1));
    finish(ferry_start_scan(comm, mine.data(), got.data(), count, kInt, sum, &request));
    EXPECT_EQ(got, sum_below(rank + 1));
    got.assign(count, -1);
    finish(ferry_start_exclusive_scan(comm, mine.data(), got.data(), count, kInt, sum, &request));
    EXPECT_EQ(got, rank == 0 ? Ints(count, -1) : sum_below(rank));
    got = mine;
    finish(ferry_start_all_reduce(comm, got.data(), got.data(), count, ferry_mpi_type(MPI_INT),
                                  ferry_mpi_op(MPI_SUM), &request));
    EXPECT_EQ(got, sum_below(size));
  }
}

TEST_F(Started, ExtremesAreRightWhereMpiIsNot) {
  unsigned long most = rank == 0 ? ~0UL : 5;
  finish(ferry_start_all_reduce(comm, &most, &most, 1, ferry_mpi_type(MPI_UNSIGNED_LONG),
                                ferry_mpi_op(MPI_MAX), &request));
  EXPECT_EQ(most, ~0UL);
  double least = rank == size / 2 ? std::nan("") : 1.0;
  finish(ferry_start_all_reduce(comm, &least, &least, 1, type_of<double>(), builtin_op(FERRY_MIN),
                                &request));
  EXPECT_TRUE(std::isnan(least));
}

TEST_F(Started, SeveralCallbacksRunInRankOrderOnLargeStructs) {
  struct Text {
    std::array<char, 1000> letters;
  };
  const auto joining = [](char separator) {
    return [separator](const Text& left, const Text& right) {
      Text joined{};
      (std::string(left.letters.data()) + separator + right.letters.data())
          .copy(joined.letters.data(), 999);
      return joined;
    };
  };
  std::array joins{joining('+'), joining('-')};
  const std::vector<Text> mine(70, Text{{static_cast<char>('a' + rank)}});
  std::array got{mine, mine};
  std::array<MPI_Request, 2> requests{};
  for (int i = 0; i < 2; ++i) {
    EXPECT_OK(ferry_start_all_reduce(comm, mine.data(), got[i].data(), 70, type_of<Text>(),
                                     ferry::detail::callback_op<Text>(joins[i]), &requests[i]));
  }
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  EXPECT_EQ(got[0].back().letters.data(), std::string("a+b+c+d+e+f+g+h", 2 * size - 1));
  EXPECT_EQ(got[1].front().letters.data(), std::string("a-b-c-d-e-f-g-h", 2 * size - 1));
}

TEST_F(Started, OtherOperationsKeepTheirMeaningInMpi) {
  struct Located {
    double value;
    int rank;
  };
  std::vector<Located> best(100, {rank == size / 2 ? 9.0 : 1.0, rank});
  finish(ferry_start_all_reduce(comm, best.data(), best.data(), 100, ferry_mpi_type(MPI_DOUBLE_INT),
                                ferry_mpi_op(MPI_MAXLOC), &request));
  EXPECT_EQ(best.back().rank, size / 2);
}

TEST_F(Started, IntercommunicatorsJoinTwoGroups) {
  if (size == 1) {
    GTEST_SKIP();
  }
  // Rank 0 is one group and the rest are the other.
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm bridge = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? 0 : 1, rank, &group);
  MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank == 0 ? 1 : 0, 77, &bridge);
  ferry_comm* across = nullptr;
  EXPECT_OK(ferry_comm_wrap(FERRY_MPI_FAMILY, bridge, FERRY_OWNED, &across));
  const int to_first = rank == 0 ? MPI_ROOT : 0;
  const Counts ones(size - 1, 1);
  Ints all(size - 1, -1);
  int sum = -1;
  finish(ferry_start_gather_v(across, &rank, 1, all.data(), ones.data(), nullptr, kInt, to_first,
                              &request));
  finish(
      ferry_start_reduce(across, &rank, &sum, 1, kInt, builtin_op(FERRY_SUM), to_first, &request));
  EXPECT_EQ(all, rank == 0 ? counting(size - 1, 1) : Ints(size - 1, -1));
  EXPECT_EQ(sum, rank == 0 ? size * (size - 1) / 2 : -1);
  finish(ferry_start_all_gather(across, &rank, all.data(), 1, kInt, &request));
  EXPECT_EQ(all[0], rank == 0 ? 1 : 0);
  ferry_comm_release(across);
  MPI_Comm_free(&group);
}

TEST_F(Started, BadArgumentsStartNothing) {
  Ints data(4L * size);
  Ints other(4L * size);
  int* in = data.data();
  int* out = other.data();
  const ferry_op sum = builtin_op(FERRY_SUM);
  const Counts twos(size, 2);
  const Counts negative(size, -2);
  const Counts dense = Layout(size, 1).offsets;
  EXPECT_BAD_ARGUMENT(ferry_start_broadcast(comm, in, -1, kInt, 0, &request), "-1");
  EXPECT_BAD_ARGUMENT(ferry_start_broadcast(comm, in, 1, kInt, size, &request), "root");
  EXPECT_BAD_ARGUMENT(ferry_start_all_reduce(comm, in, in + 1, 2, kInt, sum, &request), "overlap");
  EXPECT_BAD_ARGUMENT(ferry_start_all_reduce(comm, in, out, 1, type_of<float>(),
                                             builtin_op(FERRY_BIT_OR), &request),
                      "bitwise or");
  EXPECT_BAD_ARGUMENT(ferry_start_all_gather(comm, in + 1, in, 2, kInt, &request), "overlap");
  EXPECT_BAD_ARGUMENT(ferry_start_all_gather(comm, in, nullptr, 2, kInt, &request), "null");
  EXPECT_BAD_ARGUMENT(ferry_start_all_to_all(comm, in, out, INT64_MAX, kInt, &request),
                      "overflows");
  const auto all_gather_v = [&](int count, const Counts& counts, const std::int64_t* offsets) {
    return ferry_start_all_gather_v(comm, in, count, out, counts.data(), offsets, kInt, &request);
  };
  EXPECT_BAD_ARGUMENT(all_gather_v(3, twos, nullptr), "3 elements, but expects 2");
  EXPECT_BAD_ARGUMENT(all_gather_v(2, negative, nullptr), "-2");
  EXPECT_BAD_ARGUMENT(all_gather_v(2, twos, negative.data()), "-2");
  if (size > 1) {
    EXPECT_BAD_ARGUMENT(all_gather_v(2, twos, dense.data()), "overlap");
  }
  EXPECT_EQ(request, MPI_REQUEST_NULL);
  finish(all_gather_v(2, twos, nullptr));
}

}  // namespace
