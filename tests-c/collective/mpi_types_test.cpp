// MPI's own datatypes and operations keep MPI's meaning, also where they differ between ranks.
#include <numeric>

#include "model/checks.hpp"

namespace model {
namespace {

class Derived {
 public:
  /// `count` ints, `stride` ints apart.
  Derived(int count, int stride) {
    MPI_Type_vector(count, 1, stride, MPI_INT, &type_);
    MPI_Type_commit(&type_);
  }
  Derived(const Derived&) = delete;
  Derived& operator=(const Derived&) = delete;
  ~Derived() { MPI_Type_free(&type_); }

  [[nodiscard]] ferry_type type() const { return ferry_mpi_type(type_); }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

TEST(MpiTypes, TheRootMayBroadcastAStridedTypeToPlainInts) {
  const Comm comm = Comm::fresh();
  for (const int count : {4, 100000}) {
    const Derived strided(count, 2);
    std::vector<int> data(2 * static_cast<std::size_t>(count), -1);
    if (comm.rank() == 0) {
      std::iota(data.begin(), data.end(), 0);
      EXPECT_TRUE(ok(ferry_broadcast(comm, data.data(), 1, strided.type(), 0)));
    } else {
      EXPECT_TRUE(ok(ferry_broadcast(comm, data.data(), count, ferry_mpi_type(MPI_INT), 0)));
      EXPECT_EQ(data[1], 2);
      EXPECT_EQ(data[count - 1], 2 * (count - 1));
      EXPECT_EQ(data[count], -1);
    }
  }
}

TEST(MpiTypes, AllGatherLeavesTheHolesOfAStridedTypeAlone) {
  const Comm comm = Comm::fresh();
  const Derived ends(2, 2);
  const std::array<int, 3> mine{comm.rank(), 99, -comm.rank()};
  std::vector<int> all(3 * static_cast<std::size_t>(comm.size()), 7);
  EXPECT_TRUE(ok(ferry_all_gather(comm, mine.data(), all.data(), 1, ends.type())));
  std::vector<int> wanted;
  for (int rank = 0; rank < comm.size(); ++rank) {
    wanted.insert(wanted.end(), {rank, 7, -rank});
  }
  EXPECT_EQ(all, wanted);
}

TEST(MpiTypes, UnsignedLongHasTheRightMinimumAndMaximum) {
  const Comm comm = Comm::fresh();
  const std::uint64_t high = (std::uint64_t{1} << 63U) + 1;
  const std::uint64_t mine = comm.rank() == 0 ? 1 : high;
  const ferry_type type = ferry_mpi_type(MPI_UNSIGNED_LONG);
  std::uint64_t result = 0;
  EXPECT_TRUE(ok(ferry_all_reduce(comm, &mine, &result, 1, type, ferry_mpi_op(MPI_MIN))));
  EXPECT_EQ(result, 1U);
  EXPECT_TRUE(ok(ferry_all_reduce(comm, &mine, &result, 1, type, ferry_mpi_op(MPI_MAX))));
  EXPECT_EQ(result, high);
}

TEST(MpiTypes, MaxLocFindsTheRank) {
  const Comm comm = Comm::fresh();
  struct {
    double value;
    int rank;
  } best{comm.rank() == 1 ? 9.0 : 1.0, comm.rank()};
  EXPECT_TRUE(ok(ferry_all_reduce(comm, &best, &best, 1, ferry_mpi_type(MPI_DOUBLE_INT),
                                  ferry_mpi_op(MPI_MAXLOC))));
  EXPECT_EQ(best.value, 9.0);
  EXPECT_EQ(best.rank, 1);
}

TEST(MpiTypes, AnOperationMadeWithMpiKeepsRankOrder) {
  const Comm comm = Comm::fresh();
  MPI_Op keep_left = MPI_OP_NULL;
  MPI_Op_create(
      // NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature.
      [](void* left, void* right, int* count, MPI_Datatype* /*type*/) {
        std::copy_n(static_cast<int*>(left), *count, static_cast<int*>(right));
      },
      0, &keep_left);
  int value = 10 + comm.rank();
  EXPECT_TRUE(ok(ferry_all_reduce(comm, &value, &value, 1, kInt32, ferry_mpi_op(keep_left))));
  EXPECT_EQ(value, 10);
  MPI_Op_free(&keep_left);
}

TEST(MpiTypes, BytesAndSignednessMayDifferWhenDataOnlyMoves) {
  const Comm comm = Comm::fresh();
  const std::array<std::pair<ferry_type, int>, 3> beliefs{
      {{kInt32, 2}, {{FERRY_OPAQUE, 1, 0}, 8}, {{FERRY_UNSIGNED, 4, 0}, 2}}};
  const auto [type, count] = beliefs.at(comm.rank() % 3);
  std::array<int, 2> data{comm.rank() + 3, 4};
  EXPECT_TRUE(ok(ferry_broadcast(comm, data.data(), count, type, 0)));
  EXPECT_EQ(data[0], 3);
}

}  // namespace
}  // namespace model
