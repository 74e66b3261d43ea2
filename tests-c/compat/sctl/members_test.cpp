// Every member of Comm, on any number of ranks, with and without MPI and SCTL_MEMDEBUG.
#include <array>
#include <functional>

#include "vectors.hpp"

namespace sctl {
namespace {

/// Not a number, so Comm uses its operators.
struct Length {
  Long metres;

  Length operator+(const Length& other) const { return {metres + other.metres}; }
  bool operator<(const Length& other) const { return metres < other.metres; }
  bool operator>(const Length& other) const { return metres > other.metres; }
};

Longs generate(Long count, const std::function<Long(Long)>& value) {
  Longs result;
  for (Long i = 0; i < count; ++i) {
    result.push_back(value(i));
  }
  return result;
}

class Members : public testing::Test {
 protected:
  Longs for_ranks(const std::function<Long(Long)>& value) const { return generate(ranks, value); }

  /// This rank's part of 0, 1, 2... and of the same backwards.
  Longs rising(Long each) const {
    return generate(each, [this, each](Long i) { return each * rank + i; });
  }
  Longs falling(Long each) const {
    return generate(each, [this, each](Long i) { return each * (ranks - rank) - 1 - i; });
  }

  const Comm comm = Comm::World();
  const Long rank = comm.Rank();
  const Long ranks = comm.Size();
};

TEST_F(Members, CopiesAndPartsHaveTheRightRanks) {
  Comm other;
  EXPECT_EQ(other.Size(), 1);
  EXPECT_EQ(Comm::Self().Rank(), 0);
  other = comm;
  other.Barrier();
  EXPECT_EQ(other.Size(), ranks);
  EXPECT_EQ(Comm(other).Rank(), rank);
  const Comm half = comm.Split(rank % 2);
  EXPECT_EQ(half.Rank(), rank / 2);
  EXPECT_EQ(half.Size(), (ranks + 1 - rank % 2) / 2);
}

TEST_F(Members, MessagesPairByTagInOrderAndMayBeShorterThanTheRoom) {
  const Long from = (rank + ranks - 1) % ranks;
  const Vector<Long> sent = make({rank, 10, 20});
  Vector<Long> got = make({-1, -1, -1, -1});
  const std::array<void*, 6> requests{{comm.Irecv<Long>(got.begin(), 1, from, 7),
                                       comm.Isend<Long>(sent.begin() + 1, 1, (rank + 1) % ranks, 8),
                                       comm.Isend<Long>(sent.begin() + 2, 1, (rank + 1) % ranks, 8),
                                       comm.Isend<Long>(sent.begin(), 1, (rank + 1) % ranks, 7),
                                       comm.Irecv<Long>(got.begin() + 1, 1, from, 8),
                                       comm.Irecv<Long>(got.begin() + 2, 2, from, 8)}};
  for (void* request : requests) {
    comm.Wait(request);
  }
  EXPECT_EQ(values(got), (Longs{from, 10, 20, -1}));
}

TEST_F(Members, EmptyCallsTouchNoIterator) {
  Vector<Long> none;
  const Vector<Long> zeros = make(for_ranks([](Long) { return 0; }));
  EXPECT_EQ(comm.Isend<Long>(none.begin(), 0, 0), nullptr);
  EXPECT_EQ(comm.Irecv<Long>(none.begin(), 0, 0), nullptr);
  EXPECT_EQ((comm.Ialltoallv_sparse<Long, Long>(none.begin(), zeros.begin(), zeros.begin(),
                                                none.begin(), zeros.begin(), zeros.begin())),
            nullptr);
  comm.Allgather<Long, Long>(none.begin(), 0, none.begin(), 0);
  comm.Allgatherv<Long, Long>(none.begin(), 0, none.begin(), zeros.begin(), zeros.begin());
  comm.Alltoall<Long, Long>(none.begin(), 0, none.begin(), 0);
  comm.Allreduce<Long>(none.begin(), none.begin(), 0, Comm::CommOp::SUM);
  comm.Scan<Long>(none.begin(), none.begin(), 0, Comm::CommOp::SUM);
  comm.PartitionW(none, &none);
  comm.HyperQuickSort(none, none);
  comm.ScatterReverse(none, none);
  EXPECT_EQ(none.Dim(), 0);
}

TEST_F(Members, GathersAndExchangesMaySendBytesAndReceiveNumbers) {
  const Vector<Long> sent = make(rising(ranks));
  const auto bytes = (ConstIterator<char>)sent.begin();
  const Vector<Long> ones = make(for_ranks([](Long) { return 1; }));
  const Vector<Long> backwards = make(for_ranks([this](Long r) { return ranks - 1 - r; }));
  Vector<Long> got(ranks);

  comm.Allgather<char, Long>(bytes, sizeof(Long), got.begin(), 1);
  EXPECT_EQ(values(got), for_ranks([this](Long r) { return r * ranks; }));
  comm.Allgatherv<char, Long>(bytes, sizeof(Long), got.begin(), ones.begin(), backwards.begin());
  EXPECT_EQ(values(got), for_ranks([this](Long r) { return (ranks - 1 - r) * ranks; }));
  comm.Alltoall<char, Long>(bytes, sizeof(Long), got.begin(), 1);
  EXPECT_EQ(values(got), for_ranks([this](Long r) { return r * ranks + rank; }));
  EXPECT_THROW((comm.Allgather<char, Long>(bytes, sizeof(Long), got.begin(), 0)),
               std::runtime_error);
}

TEST_F(Members, DenseAndSparseExchangesFollowTheirOffsets) {
  const Vector<Long> sent = make(rising(ranks));
  const Vector<Long> ones = make(for_ranks([](Long) { return 1; }));
  const Vector<Long> forwards = make(for_ranks([](Long r) { return r; }));
  const Vector<Long> backwards = make(for_ranks([this](Long r) { return ranks - 1 - r; }));
  const Longs want = for_ranks([this](Long r) { return (ranks - 1 - r) * ranks + rank; });
  Vector<Long> dense(ranks);
  Vector<Long> sparse(ranks);
  comm.Alltoallv<Long>(sent.begin(), ones.begin(), forwards.begin(), dense.begin(), ones.begin(),
                       backwards.begin());
  comm.Wait(comm.Ialltoallv_sparse<Long, Long>(sent.begin(), ones.begin(), forwards.begin(),
                                               sparse.begin(), ones.begin(), backwards.begin(), 3));
  EXPECT_EQ(values(dense), want);
  EXPECT_EQ(values(sparse), want);
}

template <class T>
void expect_reductions(const Comm& comm, T (*from_long)(Long)) {
  T own = from_long(comm.Rank() + 1);
  T got = from_long(0);
  const auto is = [&](Long want) { return !(got < from_long(want)) && !(got > from_long(want)); };
  comm.Allreduce<T>(Ptr2Itr<T>(&own, 1), Ptr2Itr<T>(&got, 1), 1, Comm::CommOp::MIN);
  EXPECT_TRUE(is(1));
  comm.Allreduce<T>(Ptr2Itr<T>(&own, 1), Ptr2Itr<T>(&got, 1), 1, Comm::CommOp::MAX);
  EXPECT_TRUE(is(comm.Size()));
  comm.Scan<T>(Ptr2Itr<T>(&own, 1), Ptr2Itr<T>(&got, 1), 1, Comm::CommOp::SUM);
  EXPECT_TRUE(is((comm.Rank() + 1) * (comm.Rank() + 2) / 2));
}

TEST_F(Members, ReductionsWorkOnNumbersAndOnTypesWithOperators) {
  expect_reductions<Long>(comm, [](Long value) { return value; });
  expect_reductions<long double>(comm, [](Long value) { return static_cast<long double>(value); });
  expect_reductions<Length>(comm, [](Long value) { return Length{value}; });
}

TEST_F(Members, StructsSortByTheirOperatorOnAllThreads) {
  const Long each = 20000;
  Vector<Length> lengths(each);
  Long next = 0;
  for (const Long metres : falling(each)) {
    lengths[next++].metres = metres;
  }
  Vector<Long> index;
  const Length splitter{each * rank};
  comm.SortScatterIndex(lengths, index, &splitter);
  EXPECT_EQ(values(index), falling(each));
  comm.HyperQuickSort(lengths, lengths);
  comm.PartitionS(lengths, splitter);
  EXPECT_EQ(generate(lengths.Dim(), [&](Long i) { return lengths[i].metres; }), rising(each));
}

TEST_F(Members, NoCallWritesToTheMemoryThatAViewShows) {
  const Vector<Long> index = make(falling(4));
  const Longs all_on_first =
      generate(rank == 0 ? 4 * ranks : 0, [this](Long i) { return 4 * ranks - 1 - i; });
  const auto expect = [this](const Longs& want, const std::function<void(Vector<Long>&)>& call) {
    Longs foreign = falling(4);
    Vector<Long> view(4, Ptr2Itr<Long>(foreign.data(), 4), false);
    call(view);
    EXPECT_EQ(values(view), want);
    EXPECT_EQ(foreign, falling(4));
  };
  expect(falling(4), [&](Vector<Long>& view) { comm.PartitionW(view); });
  expect(all_on_first, [&](Vector<Long>& view) { comm.PartitionN(view, rank == 0 ? ranks : 0); });
  expect(all_on_first, [&](Vector<Long>& view) { comm.PartitionS<Long>(view, 1000); });
  expect(rising(4), [&](Vector<Long>& view) { comm.HyperQuickSort(view, view); });
  expect(rising(4), [&](Vector<Long>& view) { comm.HyperQuickSort(index, view); });
  expect(rising(4), [&](Vector<Long>& view) { comm.SortScatterIndex(make(rising(4)), view); });
  expect(rising(4), [&](Vector<Long>& view) { comm.ScatterForward(view, index); });
  expect(rising(4), [&](Vector<Long>& view) { comm.ScatterReverse(view, index, 4); });
}

TEST_F(Members, TheInputMayBeAViewOfTheOutput) {
  Vector<Long> owner = make(falling(4));
  comm.SortScatterIndex(Vector<Long>(4, owner.begin(), false), owner);
  EXPECT_EQ(values(owner), falling(4));
}

}  // namespace
}  // namespace sctl
