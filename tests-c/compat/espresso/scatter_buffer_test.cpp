#include <ferry/compat/espresso.hpp>

#include <gtest/gtest.h>

#include <array>
#include <memory>
#include <numeric>
#include <thread>
#include <vector>

namespace {

using Utils::Mpi::scatter_buffer;

/// Every third rank gets nothing, and passes a null pointer.
int share_of(int rank, int scale) { return rank % 3 == 2 ? 0 : scale * (rank + 1); }

void expect_shares(const boost::mpi::communicator& comm, int root, int scale) {
  std::vector<int> starts{0};
  for (int rank = 0; rank < comm.size(); ++rank) {
    starts.push_back(starts.back() + share_of(rank, scale));
  }
  const int mine = share_of(comm.rank(), scale);
  const bool is_root = comm.rank() == root;
  // The root's buffer is longer than all shares, and must stay as it is.
  std::vector<double> want(is_root ? starts.back() + 3 : mine);
  std::iota(want.begin(), want.end(), is_root ? 0 : starts[comm.rank()]);
  std::vector<double> buffer = is_root ? want : std::vector<double>(mine, -1);
  scatter_buffer(buffer.data(), mine, comm, root);
  EXPECT_EQ(buffer, want) << "root " << root << ", scale " << scale;
}

TEST(ScatterBuffer, EachRankGetsItsShareFromAnyRoot) {
  const boost::mpi::communicator world;
  for (int root = 0; root < world.size(); ++root) {
    for (const int scale : {0, 1, 700, 40000}) {
      expect_shares(world, root, scale);
    }
  }
}

TEST(ScatterBuffer, WorksOnACartesianCommunicatorColdAndWarm) {
  const boost::mpi::communicator world;
  const int ranks = world.size();
  const int periodic = 1;
  MPI_Comm ring = MPI_COMM_NULL;
  MPI_Cart_create(world, 1, &ranks, &periodic, 1, &ring);
  const boost::mpi::communicator comm(ring, boost::mpi::comm_take_ownership);
  for (int step = 0; step < 80; ++step) {
    expect_shares(comm, 0, step);
  }
}

TEST(ScatterBuffer, StructsOfAnOddSizeMoveAsBytes) {
  using Triple = std::array<char, 3>;
  const boost::mpi::communicator world;
  std::vector<Triple> buffer(world.size());
  for (int rank = 0; world.rank() == 0 && rank < world.size(); ++rank) {
    buffer[rank] = {'a', static_cast<char>(rank), 'z'};
  }
  scatter_buffer(buffer.data(), 1, world);
  EXPECT_EQ(buffer[0], (Triple{'a', static_cast<char>(world.rank()), 'z'}));
}

TEST(ScatterBuffer, LeavesPendingWildcardReceivesAlone) {
  const boost::mpi::communicator world;
  int got = -1;
  boost::mpi::request pending = world.irecv(boost::mpi::any_source, boost::mpi::any_tag, got);
  expect_shares(world, 0, 1);
  expect_shares(world, 0, 40000);
  EXPECT_EQ(got, -1);
  world.send(world.rank(), 0, 42);
  pending.wait();
  EXPECT_EQ(got, 42);
}

TEST(ScatterBuffer, BadArgumentsAreNamed) {
  const boost::mpi::communicator world;
  const auto complaint = [&world](int count, int root) -> std::string {
    float value = 0;
    try {
      scatter_buffer(&value, count, world, root);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "no exception";
  };
  EXPECT_NE(complaint(-7, 0).find("-7"), std::string::npos);
  EXPECT_NE(complaint(0, 99).find("99"), std::string::npos);
  expect_shares(world, 0, 1);
}

TEST(Threads, ScatterOnTheirOwnCommunicatorsAtOnce) {
  const boost::mpi::communicator world;
  const boost::mpi::communicator duplicate(world, boost::mpi::comm_duplicate);
  const auto scatter_often = [](const boost::mpi::communicator& comm, int scale) {
    for (int step = 0; step < 50; ++step) {
      expect_shares(comm, 0, scale);
    }
  };
  std::thread other(scatter_often, duplicate, 3);
  scatter_often(world, 11);
  other.join();
}

TEST(TrueSize, ShareAndOffsetPassTwoGibibytes) {
  constexpr std::size_t kShare = (std::size_t{1} << 28) + 3;
  const boost::mpi::communicator world;
  const bool is_root = world.rank() == 0;
  // Left uninitialised, so that the root's pages cost no memory.
  const std::unique_ptr<double[]> buffer(new double[is_root ? 2 * kShare : kShare]);
  double* const second_share = buffer.get() + (is_root ? kShare : 0);
  second_share[0] = is_root ? 1 : 0;
  second_share[kShare - 1] = is_root ? 2 : 0;
  scatter_buffer(buffer.get(), static_cast<int>(kShare), world);
  EXPECT_EQ(second_share[0], 1);
  EXPECT_EQ(second_share[kShare - 1], 2);
}

}  // namespace
