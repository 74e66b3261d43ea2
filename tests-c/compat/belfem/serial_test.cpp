// BELFEM without MPI. This program sees no mpi.h and does not link Ferry.
#include "samples.hpp"

namespace belfem {

void call_every_form(real& value, Cell<real>& cell, Vector<real>& vector, Matrix<real>& matrix);

namespace {

TEST(Serial, TransfersChangeNothing) {
  real value = 1;
  Cell<real> cell{2.0, 3.0};
  Vector<real> vector{4.0, 5.0};
  Matrix<real> matrix = sample_matrix(2, 3, 0);
  call_every_form(value, cell, vector, matrix);
  EXPECT_EQ(value, 1);
  EXPECT_EQ(contents(cell), (std::vector{2.0, 3.0}));
  EXPECT_EQ(contents(vector), (std::vector{4.0, 5.0}));
  EXPECT_EQ(contents(matrix), contents(sample_matrix(2, 3, 0)));
}

TEST(Serial, ReductionsCopyAndAStringIsCleared) {
  const std::vector<int> in{1, 2};
  std::vector<int> out(2);
  allreduce(in.data(), out.data(), 2);
  EXPECT_EQ(out, in);
  string text = "old";
  receive(text, 1);
  EXPECT_EQ(text, "");
}

TEST(Serial, ThereIsOneRankAndOneTag) {
  EXPECT_EQ(comm_size(), 1);
  EXPECT_EQ(comm_rank(), 0);
  EXPECT_EQ(comm_tag(0, 1), 0);
}

TEST(Serial, LengthsSplitIntoChunks) {
  constexpr int chunk = gMaxCommChunkLength;
  EXPECT_EQ(comm_split(0).size(), 0U);
  EXPECT_EQ(contents(comm_split(chunk)), std::vector{chunk});
  EXPECT_EQ(contents(comm_split(2 * chunk + 5)), (std::vector{chunk, chunk, 5}));
  EXPECT_EQ(comm_split(std::numeric_limits<std::uint32_t>::max()).size(), 65536U);
  EXPECT_EQ(comm_splitcount(Vector<index_t>{0, chunk + 1, 9, 1}, 2), 3U);
}

}  // namespace
}  // namespace belfem
