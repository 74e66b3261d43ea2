// The forms that address every rank: broadcast, allreduce, share, distribute and collect.
#include "samples.hpp"

namespace belfem {
namespace {

template <class Container>
void expect_broadcast(const Container& sent, Container other) {
  for (const proc_t root : {0, last_rank()}) {
    Container data = comm_rank() == root ? sent : other;
    broadcast(data, root);
    EXPECT_EQ(contents(data), contents(sent));
  }
}

TEST(Broadcast, ContainersTakeTheRootsShape) {
  for (const std::size_t length : {0, 6, 3000, 200000}) {
    expect_broadcast(sample_vector(length, 1), sample_vector(7, 2));
    expect_broadcast(sample_cell(length, 1), sample_cell(7, 2));
    expect_broadcast(sample_matrix(length / 3, 3, 1), sample_matrix(2, 2, 2));
  }
}

TEST(Broadcast, ListsOfStringsMayHoldEmptyOnes) {
  expect_broadcast(Cell<string>{"", string("a\0b", 3), string(70000, 'c')}, Cell<string>{"old"});
  expect_broadcast(Cell<string>{"", ""}, Cell<string>{"a", "b", "c"});
  expect_broadcast(Cell<string>(), Cell<string>{"old"});
}

TEST(Broadcast, ScalarsAndArraysComeFromTheRoot) {
  real value = comm_rank();
  broadcast(value, last_rank());
  EXPECT_EQ(value, last_rank());
  std::vector<int> array(3, comm_rank());
  broadcast(array.data(), last_rank(), 2);
  EXPECT_EQ(array, (std::vector{last_rank(), last_rank(), comm_rank()}));
}

TEST(Allreduce, GivesMaximumAndMinimumAlsoInPlace) {
  std::vector<int> values{comm_rank(), -comm_rank()};
  std::vector<int> largest(2);
  allreduce(values.data(), largest.data(), 2);
  EXPECT_EQ(largest, (std::vector{last_rank(), 0}));
  allreduce_min(values.data(), values.data(), 2);
  EXPECT_EQ(values, (std::vector{0, -last_rank()}));
}

TEST(Allreduce, ComparesUnsignedValuesAsUnsigned) {
  const unsigned long large = (1UL << 63) + 1;
  const unsigned long mine = comm_rank() == 0 ? 1 : large;
  unsigned long result = 0;
  allreduce_min(&mine, &result, 1);
  EXPECT_EQ(result, 1U);
  allreduce(&mine, &result, 1);
  EXPECT_EQ(result, comm_size() > 1 ? large : 1);
}

TEST(Share, ReachesEveryOtherRank) {
  for (const std::size_t length : {0, 4, 131079}) {
    if (comm_rank() == last_rank()) {
      share(sample_vector(length, 1));
      share(sample_cell(length, 2));
      continue;
    }
    Vector<real> vector{9.0};
    Cell<int> cell{9};
    receive(vector, last_rank());
    receive(cell, last_rank());
    EXPECT_EQ(contents(vector), contents(sample_vector(length, 1)));
    EXPECT_EQ(contents(cell), contents(sample_cell(length, 2)));
  }
}

template <class Scalars>
void expect_scalars_cross() {
  Scalars out(comm_size(), 0);
  std::iota(out.data(), out.data() + comm_size(), 100 * comm_rank());
  distribute(out);
  Scalars in(11, 5);
  collect(in, -1);
  std::vector<int> expected(comm_size());
  for (proc_t rank = 0; rank < comm_size(); ++rank) {
    expected[rank] = rank == comm_rank() ? -1 : 100 * rank + comm_rank();
  }
  EXPECT_EQ(contents(in), expected);
}

TEST(DistributeCollect, ScalarsCrossBetweenAllRanks) {
  expect_scalars_cross<Cell<int>>();
  expect_scalars_cross<Vector<int>>();
}

/// All ranks distribute `make(from, to)` before any collects.
template <class Make>
void expect_containers_cross(Make make) {
  using Container = decltype(make(0, 0));
  Cell<Container> entries(comm_size(), {});
  for (proc_t rank = 0; rank < comm_size(); ++rank) {
    entries(rank) = make(comm_rank(), rank);
  }
  distribute(entries);
  collect(entries);
  for (proc_t rank = 0; rank < comm_size(); ++rank) {
    EXPECT_EQ(contents(entries(rank)), contents(make(rank, comm_rank())));
  }
}

TEST(DistributeCollect, VectorsAndMatricesCrossBetweenAllRanks) {
  for (const std::size_t unit : {1, 20000}) {
    expect_containers_cross(
        [&](int from, int to) { return sample_vector(unit * ((from + 2 * to) % 3), from + to); });
    expect_containers_cross(
        [&](int from, int to) { return sample_matrix((from + 2 * to) % 3, unit, from + to); });
  }
}

TEST(DistributeCollect, CellsGoOutAndComeBackAsVectors) {
  if (comm_rank() != 0) {
    Cell<int> mine;
    receive(mine);
    send(mine);
    return;
  }
  Cell<Cell<int>> out(comm_size(), {});
  for (proc_t rank = 0; rank < comm_size(); ++rank) {
    out(rank) = sample_cell(rank + 1, rank);
  }
  distribute(out);
  Cell<Vector<int>> in;
  collect(in, Vector<int>{out(0)(0)});
  for (proc_t rank = 0; rank < comm_size(); ++rank) {
    EXPECT_EQ(contents(in(rank)), contents(out(rank)));
  }
}

TEST(DistributeCollect, AWorkerWithNothingMaySendAZero) {
  if (comm_rank() != 0) {
    send(int_t{0});
    return;
  }
  Cell<Vector<real>> in(comm_size(), Vector<real>{1.0});
  collect(in);
  for (proc_t rank = 0; rank < comm_size(); ++rank) {
    EXPECT_EQ(in(rank).length(), rank == 0 ? 1U : 0U);
  }
}

// Each worker gets three elements and returns two of them.
TEST(DistributeCollect, OffsetsLeaveTheRestUntouchedOnAnyRoot) {
  for (const proc_t root : {0, last_rank()}) {
    if (comm_rank() != root) {
      Vector<real> mine;
      receive(mine, root);
      EXPECT_EQ(mine.length(), 3U);
      send(mine.data(), 2, root);
      continue;
    }
    Vector<int_t> offsets(comm_size() + 1, 0);
    for (proc_t rank = 0; rank <= comm_size(); ++rank) {
      offsets(rank) = 1 + 3 * rank;
    }
    const Vector<real> out = sample_vector(offsets(comm_size()), 1);
    distribute(out.data(), offsets);
    Vector<real> in(out.length(), -1.0);
    collect(in.data(), offsets);
    std::vector<real> expected(out.length(), -1.0);
    for (proc_t rank = 0; rank < comm_size(); ++rank) {
      std::copy_n(&out(offsets(rank)), rank == root ? 0 : 2, &expected[offsets(rank)]);
    }
    EXPECT_EQ(contents(in), expected);
  }
}

TEST(Utilities, TagsAreSymmetricAndFollowTheFormula) {
  EXPECT_EQ(comm_tag(0, last_rank()), 2 * last_rank() * comm_size());
  EXPECT_EQ(comm_tag(last_rank(), 0), comm_tag(0, last_rank()));
  EXPECT_EQ(comm_splitcount(gMaxCommChunkLength + 1), 2U * last_rank());
}

}  // namespace
}  // namespace belfem
