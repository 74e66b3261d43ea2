// Counts and offsets past 2^31, and the memory that large collectives need.
#include "model/checks.hpp"
#include "model/huge.hpp"
#include "model/usage.hpp"

namespace model {
namespace {

constexpr ferry_op kXor = ferry::detail::builtin_op(FERRY_BIT_XOR);

/// A block for each rank. Only on rank 0 do they lie past 2^31, so only it knows of large offsets.
class FarBlocks : public testing::Test {
 protected:
  static constexpr std::int64_t kCount = 5000;

  FarBlocks() : counts_(comm_.size(), kCount) {
    for (int rank = 0; rank < comm_.size(); ++rank) {
      offsets_.push_back(rank * kCount + (comm_.rank() == 0 && rank > 0 ? 2 * kPastInt : 0));
      in_.fill(pair_seed(0, comm_.rank(), rank), offsets_[rank], kCount);
    }
  }

  void expect_blocks_meant_for(int receiver) {
    for (int rank = 0; rank < comm_.size(); ++rank) {
      EXPECT_TRUE(out_.holds(pair_seed(0, rank, receiver), offsets_[rank], kCount)) << rank;
    }
  }

  Comm comm_ = Comm::fresh();
  HugeBuffer in_{2 * kPastInt + kMiB};
  HugeBuffer out_{2 * kPastInt + kMiB};
  std::vector<std::int64_t> counts_;
  std::vector<std::int64_t> offsets_;
};

TEST_F(FarBlocks, Gather) {
  EXPECT_TRUE(ok(ferry_gather_v(comm_, in_.data(), kCount, out_.data(), counts_.data(),
                                offsets_.data(), kByte, 0)));
  if (comm_.rank() == 0) {
    expect_blocks_meant_for(0);
  }
}

TEST_F(FarBlocks, Scatter) {
  EXPECT_TRUE(ok(ferry_scatter_v(comm_, in_.data(), counts_.data(), offsets_.data(), out_.data(),
                                 kCount, kByte, 0)));
  EXPECT_TRUE(out_.holds(pair_seed(0, 0, comm_.rank()), 0, kCount));
}

TEST_F(FarBlocks, AllGather) {
  EXPECT_TRUE(ok(ferry_all_gather_v(comm_, in_.data(), kCount, out_.data(), counts_.data(),
                                    offsets_.data(), kByte)));
  expect_blocks_meant_for(0);
}

TEST_F(FarBlocks, AllToAll) {
  EXPECT_TRUE(ok(ferry_all_to_all_v(comm_, in_.data(), counts_.data(), offsets_.data(), out_.data(),
                                    counts_.data(), offsets_.data(), kByte)));
  expect_blocks_meant_for(comm_.rank());
}

TEST(Memory, ALargeCollectiveNeedsAtMost16MiB) {
  const Comm comm = Comm::fresh();
  constexpr std::int64_t kBytes = 48 * kMiB;
  const std::int64_t block = kBytes / comm.size();
  Bytes input(kBytes, 1);
  Bytes output(kBytes, 1);
  void* in = input.data();
  void* out = output.data();
  const auto growth = [](auto call) { return peak_growth([&] { require(call()); }) / kMiB; };
  EXPECT_LT(growth([&] { return ferry_broadcast(comm, out, kBytes, kByte, 0); }), 16);
  EXPECT_LT(growth([&] { return ferry_reduce(comm, in, out, kBytes, kByte, kXor, 0); }), 16);
  EXPECT_LT(growth([&] { return ferry_all_reduce(comm, out, out, kBytes, kByte, kXor); }), 16);
  EXPECT_LT(growth([&] { return ferry_scan(comm, in, out, kBytes, kByte, kXor); }), 16);
  EXPECT_LT(growth([&] { return ferry_exclusive_scan(comm, out, out, kBytes, kByte, kXor); }), 16);
  EXPECT_LT(growth([&] { return ferry_gather(comm, in, out, block, kByte, 1); }), 16);
  EXPECT_LT(growth([&] { return ferry_scatter(comm, in, out, block, kByte, 1); }), 16);
  EXPECT_LT(growth([&] { return ferry_all_gather(comm, in, out, block, kByte); }), 16);
  EXPECT_LT(growth([&] { return ferry_all_to_all(comm, in, out, block, kByte); }), 16);
}

/// Two ranks. One buffer serves all calls, because touching it costs more than they do.
TEST(TrueSize, MoreThan2To31ElementsArriveWhole) {
  const Comm comm = Comm::fresh();
  const bool is_root = comm.rank() == 0;
  const HugeBuffer buffer(kPastInt + 1);
  unsigned char* data = buffer.data();

  buffer.fill(comm.rank(), 0, kPastInt);
  EXPECT_TRUE(ok(ferry_broadcast(comm, data, kPastInt, kByte, 0)));
  EXPECT_TRUE(buffer.holds(0, 0, kPastInt)) << "broadcast";

  data[is_root ? 0 : kPastInt - 1] ^= 1U;
  EXPECT_TRUE(ok(ferry_all_reduce(comm, data, data, kPastInt, kByte, kXor)));
  EXPECT_EQ(data[0], 1);
  EXPECT_EQ(data[kPastInt - 1], 1);
  EXPECT_EQ(std::memcmp(data + 1, data + 2, kPastInt - 3), 0) << "all-reduce";
  EXPECT_EQ(data[1], 0);

  // The root's own block is empty, so one buffer is enough.
  const std::array<std::int64_t, 2> counts{0, kPastInt};
  const std::int64_t mine = counts.at(comm.rank());
  buffer.fill(2 + comm.rank(), 0, kPastInt);
  EXPECT_TRUE(ok(ferry_gather_v(comm, data, mine, data, counts.data(), nullptr, kByte, 0)));
  EXPECT_TRUE(buffer.holds(3, 0, kPastInt)) << "gather";

  buffer.fill(4 + comm.rank(), 0, kPastInt);
  EXPECT_TRUE(ok(ferry_scatter_v(comm, data, counts.data(), nullptr, data, mine, kByte, 0)));
  EXPECT_TRUE(buffer.holds(4, 0, kPastInt)) << "scatter";

  const std::array<std::int64_t, 2> sent{0, is_root ? kPastInt : 0};
  const std::array<std::int64_t, 2> awaited{is_root ? 0 : kPastInt, 0};
  buffer.fill(6 + comm.rank(), 0, kPastInt);
  EXPECT_TRUE(ok(
      ferry_all_to_all_v(comm, data, sent.data(), nullptr, data, awaited.data(), nullptr, kByte)));
  EXPECT_TRUE(buffer.holds(6, 0, kPastInt)) << "all-to-all";
  EXPECT_EQ(data[kPastInt], 0);
}

}  // namespace
}  // namespace model
