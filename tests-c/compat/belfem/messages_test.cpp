// Every rank sends to the next one and then receives from the one before.
#include <complex>

#include "samples.hpp"

namespace belfem {
namespace {

class Messages : public testing::Test {
  void SetUp() override {
    if (comm_size() == 1) {
      GTEST_SKIP() << "needs a second rank";
    }
  }
};

template <class T>
void expect_scalar_arrives(T value) {
  send(value, next_rank());
  T got{};
  receive(got, previous_rank());
  EXPECT_EQ(got, value);
}

TEST_F(Messages, EveryKindOfScalarArrives) {
  expect_scalar_arrives(true);
  expect_scalar_arrives('x');
  expect_scalar_arrives(short{-7});
  expect_scalar_arrives(std::numeric_limits<unsigned long>::max());
  expect_scalar_arrives(1.0L / 3);
  expect_scalar_arrives(std::complex<double>(1.5, -2.5));
}

TEST_F(Messages, VectorsArriveOnEachSideOfEveryPowerOfTwo) {
  Vector<real> got;
  for (std::size_t power = 1; power <= std::size_t{1} << 18; power *= 2) {
    for (const std::size_t length : {power + 1, power - 1, power}) {
      send(sample_vector(length, comm_rank()), next_rank());
      receive(got, previous_rank());
      EXPECT_EQ(contents(got), contents(sample_vector(length, previous_rank()))) << length;
    }
  }
}

TEST_F(Messages, CellsGrowShrinkAndEmpty) {
  Cell<int> got;
  for (const std::size_t size : {3, 700000, 5, 0}) {
    send(sample_cell(size, comm_rank()), next_rank());
    receive(got, previous_rank());
    EXPECT_EQ(contents(got), contents(sample_cell(size, previous_rank()))) << size;
  }
}

TEST_F(Messages, MatricesKeepTheirShapeAndCleanPadding) {
  using Shape = std::pair<std::size_t, std::size_t>;
  Matrix<real> got;
  for (const auto& [rows, cols] : {Shape{3, 4}, {4, 3}, {1, 9000}, {1001, 130}, {0, 5}, {5, 0}}) {
    send(sample_matrix(rows, cols, comm_rank()), next_rank());
    receive(got, previous_rank());
    EXPECT_EQ(contents(got), contents(sample_matrix(rows, cols, previous_rank())));
  }
}

TEST_F(Messages, NeitherPaddingNorSpareCapacityIsSent) {
  Matrix<real> matrix = sample_matrix(20, 20, 0);
  matrix.set_size(1, 2);
  std::fill_n(matrix.data(), 400, -1.0);
  matrix(0, 0) = 1;
  matrix(0, 1) = 2;
  send(matrix, next_rank());
  Matrix<real> got;
  receive(got, previous_rank());
  EXPECT_EQ(contents(got), contents(sample_matrix(1, 2, 0)));
}

TEST_F(Messages, AContainerOfTheRightSizeKeepsItsMemory) {
  Vector<real> got = sample_vector(50, -1);
  const real* memory = got.data();
  send(sample_vector(50, 1), next_rank());
  receive(got, previous_rank());
  EXPECT_EQ(got.data(), memory);
}

TEST_F(Messages, StringsKeepNulsAndLiteralsAreStrings) {
  string got = "old";
  for (const string& text : {string("a\0b%s", 5), string(100000, 'z'), string()}) {
    send(text, next_rank());
    receive(got, previous_rank());
    EXPECT_EQ(got, text);
  }
  send("literal", next_rank());
  receive(got, previous_rank());
  EXPECT_EQ(got, "literal");
}

TEST_F(Messages, AnySequenceFormPairsWithAnyOther) {
  const Cell<int> cell{1, 2, 3};
  send(cell, next_rank());
  send(cell.data(), 2, next_rank());
  send(Vector<int>{4, 5}, next_rank());
  send(string("hi"), next_rank());

  Vector<int> vector;
  receive(vector, previous_rank());
  EXPECT_EQ(contents(vector), contents(cell));
  Cell<int> got;
  receive(got, previous_rank());
  EXPECT_EQ(contents(got), (std::vector{1, 2}));
  std::vector<int> array(3, -1);
  index_t length = 3;
  receive(array.data(), length, previous_rank());
  EXPECT_EQ(length, 2U);
  EXPECT_EQ(array, (std::vector{4, 5, -1}));
  Cell<char> letters;
  receive(letters, previous_rank());
  EXPECT_EQ(contents(letters), (std::vector{'h', 'i'}));
}

TEST_F(Messages, AnIntegerZeroAndEmptySequencesOfAnyTypeMatch) {
  send(int_t{0}, next_rank());
  send(Vector<real>(), next_rank());
  send(Cell<int>(), next_rank());

  Vector<real> vector{1.0};
  receive(vector, previous_rank());
  EXPECT_EQ(vector.length(), 0U);
  index_t zero = 9;
  receive(zero, previous_rank());
  EXPECT_EQ(zero, 0U);
  string text = "old";
  receive(text, previous_rank());
  EXPECT_EQ(text, "");
}

TEST_F(Messages, SignednessMayDiffer) {
  send(int_t{5}, next_rank());
  index_t got = 0;
  receive(got, previous_rank());
  EXPECT_EQ(got, 5U);
}

TEST_F(Messages, ManySmallSendsKeepTheirOrderAcrossABarrier) {
  for (int i = 0; i < 40; ++i) {
    send(sample_cell(i % 9, i), next_rank());
  }
  comm_barrier();
  for (int i = 0; i < 40; ++i) {
    Cell<int> got;
    receive(got, previous_rank());
    EXPECT_EQ(contents(got), contents(sample_cell(i % 9, i)));
  }
}

TEST_F(Messages, ASendArrivesWhileTheSenderSitsInRawMpi) {
  const Vector<real> sent = sample_vector(300000, 1);
  if (comm_rank() == 0) {
    send(sent, 1);
  } else if (comm_rank() == 1) {
    Vector<real> got;
    receive(got);
    EXPECT_EQ(contents(got), contents(sent));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_F(Messages, AnotherLibrarysMessageIsLeftAlone) {
  const int tag = comm_tag(last_rank(), last_rank()) + 1;
  const int theirs = 77;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(&theirs, 1, MPI_INT, next_rank(), tag, MPI_COMM_WORLD, &request);
  expect_scalar_arrives(3);
  EXPECT_NO_THROW(comm_drain_check("foreign"));
  int got = 0;
  MPI_Recv(&got, 1, MPI_INT, previous_rank(), tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(got, theirs);
}

TEST(NoPeer, ScalarsAndArraysIgnoreSelfAndAbsentRanks) {
  for (const proc_t peer : {comm_rank(), comm_size()}) {
    int value = 4;
    index_t length = 1;
    send(5, peer);
    send(&value, 1, peer);
    receive(value, peer);
    receive(&value, length, peer);
    EXPECT_EQ(value, 4);
    EXPECT_EQ(length, 1U);
    string text = "old";
    receive(text, peer);
    EXPECT_EQ(text, "");
  }
}

TEST(NoPeer, SelfLeavesContainersAndAnAbsentRankEmptiesSequences) {
  Cell<int> cell{1};
  Vector<real> vector{1.0};
  Matrix<real> matrix = sample_matrix(2, 2, 0);
  send(Cell<int>(), comm_rank());
  send(Vector<real>(), comm_rank());
  send(Matrix<real>(), comm_rank());
  receive(cell, comm_rank());
  receive(vector, comm_rank());
  receive(matrix, comm_rank());
  EXPECT_EQ(cell.size() + vector.length() + matrix.n_rows(), 4U);

  const string absent = std::to_string(comm_size());
  EXPECT_RAISES(send(cell, comm_size()), absent);
  EXPECT_RAISES(receive(matrix, comm_size()), absent);
  receive(cell, comm_size());
  receive(vector, comm_size());
  EXPECT_EQ(cell.size() + vector.length(), 0U);
}

}  // namespace
}  // namespace belfem
