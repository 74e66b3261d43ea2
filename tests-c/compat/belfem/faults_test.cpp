// What the shim refuses. A refused receive leaves the message for the right one.
#include "samples.hpp"

namespace belfem {
namespace {

/// Rank 1 sends `message`. Rank 0 runs `check`.
template <class Message, class Check>
void after_rank_one_sends(const Message& message, Check check) {
  if (comm_rank() == 1) {
    send(message);
  } else if (comm_rank() == 0 && comm_size() > 1) {
    check();
  }
}

TEST(Faults, AWrongShapeOrTypeChangesNothing) {
  for (const std::size_t length : {3, 100000}) {
    after_rank_one_sends(sample_vector(length, 1), [&] {
      real scalar = 0;
      Matrix<real> matrix;
      Cell<float> narrow{7.0F};
      Cell<long> integers;
      EXPECT_RAISES(receive(scalar, 1), "rank 0", "rank 1", "scalar");
      EXPECT_RAISES(receive(matrix, 1), "rank 0", "rank 1", "matrix");
      EXPECT_RAISES(receive(narrow, 1), "rank 0", "rank 1");
      EXPECT_RAISES(receive(integers, 1), "rank 0", "rank 1");
      EXPECT_EQ(contents(narrow), std::vector{7.0F});
      Vector<real> got;
      receive(got, 1);
      EXPECT_EQ(contents(got), contents(sample_vector(length, 1)));
    });
  }
}

TEST(Faults, OnlyAZeroPassesForASequenceAndNeverForAMatrix) {
  for (const int_t sent : {0, 5}) {
    after_rank_one_sends(sent, [&] {
      Matrix<int_t> matrix;
      Vector<int_t> vector;
      EXPECT_RAISES(receive(matrix, 1), "rank 1");
      if (sent != 0) {
        EXPECT_RAISES(receive(vector, 1), "rank 1");
      }
      int_t got = -1;
      receive(got, 1);
      EXPECT_EQ(got, sent);
    });
  }
}

TEST(Faults, AnArrayThatIsTooShortIsNotWritten) {
  after_rank_one_sends(Cell<int>{1, 2, 3}, [] {
    std::vector<int> array(3, -1);
    index_t length = 2;
    EXPECT_RAISES(receive(array.data(), length, 1), "rank 1", "3", "2");
    EXPECT_EQ(length, 2U);
    EXPECT_EQ(array, std::vector(3, -1));
    length = 3;
    receive(array.data(), length, 1);
    EXPECT_EQ(array, (std::vector{1, 2, 3}));
  });
}

TEST(Faults, CollectDoesNotOverrunARange) {
  if (comm_size() != 2) {
    GTEST_SKIP() << "needs two ranks";
  }
  after_rank_one_sends(Cell<int>{1, 2}, [] {
    std::vector<int> array(3, -1);
    EXPECT_RAISES(collect(array.data(), Vector<int>{0, 1, 2}), "rank 1");
    EXPECT_RAISES(collect(array.data(), Vector<int>{0, 2, 1}), "offset");
    EXPECT_EQ(array, std::vector(3, -1));
    collect(array.data(), Vector<int>{0, 1, 3});
    EXPECT_EQ(array, (std::vector{-1, 1, 2}));
  });
}

TEST(Faults, SizesAreCheckedWithoutAssertionsToo) {
  int value = 0;
  EXPECT_RAISES(distribute(Cell<int>(comm_size() + 1, 0)), "entries", "ranks");
  EXPECT_RAISES(distribute(Cell<Vector<real>>()), "0 entries");
  EXPECT_RAISES(distribute(&value, Vector<int>(comm_size(), 0)), "offsets");
  EXPECT_RAISES(allreduce(&value, &value, -1), "-1");
}

TEST(Faults, AnAddressIsNeverSent) {
  if (comm_size() == 1) {
    GTEST_SKIP() << "needs a second rank";
  }
  int value = 0;
  EXPECT_RAISES(send(&value, next_rank()), "Unknown datatype");
  EXPECT_RAISES(send(Cell<string>{"a"}, next_rank()), "Unknown datatype");
  EXPECT_RAISES(send(static_cast<const char*>(nullptr), next_rank()), "null");
}

TEST(Faults, CommCheckRaisesMpisText) {
  std::vector<char> text(MPI_MAX_ERROR_STRING);
  int length = 0;
  MPI_Error_string(MPI_ERR_RANK, text.data(), &length);
  EXPECT_RAISES(comm_check(MPI_ERR_RANK), text.data());
  EXPECT_NO_THROW(comm_check(MPI_SUCCESS));
}

TEST(DrainCheck, FindsAStrayAtOnceOnEveryRankAndConsumesNothing) {
  comm_barrier();
  if (comm_rank() == 1) {
    send(42);
  }
  if (BELFEM_ASSERTIONS_ACTIVE == 0 || comm_size() == 1) {
    EXPECT_NO_THROW(comm_drain_check("idle"));
  } else if (comm_rank() == 0) {
    EXPECT_RAISES(comm_drain_check("100%s"), "100%s", "source 1 -> rank 0", "size/scalar");
  } else {
    EXPECT_RAISES(comm_drain_check("100%s"), "100%s", "detected on another rank");
  }
  if (comm_rank() == 0 && comm_size() > 1) {
    int got = 0;
    receive(got, 1);
    EXPECT_EQ(got, 42);
  }
  EXPECT_NO_THROW(comm_drain_check("drained"));
}

}  // namespace
}  // namespace belfem
