// Counts and offsets past 2^31 at their true size, on two ranks.
#include <sys/mman.h>

#include <array>

#include "fixture.hpp"

namespace {

using namespace fixture;
using Large = PlainTest;

constexpr std::int64_t kCount = (std::int64_t{1} << 31) + 11;
constexpr ferry_type kByte = type_of<unsigned char>();

/// Zeros that take memory only where they are written, with marks at the places that go wrong.
class Buffer {
 public:
  explicit Buffer(std::int64_t size = kCount)
      : size_(size),
        data_(
            static_cast<unsigned char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    madvise(data_, size_, MADV_HUGEPAGE);
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { munmap(data_, size_); }

  unsigned char* data() const { return data_; }

  void mark(int first) const {
    for (const std::int64_t place : kPlaces) {
      data_[place] = first++;
    }
  }

  Ints marks() const {
    Ints found;
    for (const std::int64_t place : kPlaces) {
      found.push_back(data_[place]);
    }
    return found;
  }

 private:
  static constexpr std::array<std::int64_t, 4> kPlaces{0, 1 << 30, INT32_MAX, kCount - 1};
  std::int64_t size_;
  unsigned char* data_;
};

TEST_F(Large, OneMessageHasOneRequest) {
  const Buffer buffer;
  if (rank == 0) {
    buffer.mark(1);
    finish(ferry_plain_start_send(comm, buffer.data(), kCount, kByte, 1, 0, false, &request));
    return;
  }
  std::int64_t count = 0;
  auto place = [&](int /*source*/, ferry_view& view) {
    count = view.rows;
    view.data = buffer.data();
  };
  const ferry_sink sink = ferry::detail::sink_of(place);
  EXPECT_OK(ferry_plain_receive_any(comm, &sink, kByte, 0, 0, nullptr));
  EXPECT_EQ(count, kCount);
  EXPECT_EQ(buffer.marks(), counting(4, 1));
}

TEST_F(Large, Broadcast) {
  const Buffer buffer;
  buffer.mark(10 * rank);
  finish(ferry_start_broadcast(comm, buffer.data(), kCount, kByte, 1, &request));
  EXPECT_EQ(buffer.marks(), counting(4, 10));
}

TEST_F(Large, GatherWithACountAndAnOffsetThatOnlyTheRootSees) {
  const Buffer all(kCount + 1);
  const Counts counts{1, kCount};
  const Counts offsets{kCount, 0};
  const unsigned char own = 42;
  if (rank == 1) {
    all.mark(1);
  }
  finish(ferry_start_gather_v(comm, rank == 0 ? &own : all.data(), counts[rank], all.data(),
                              counts.data(), offsets.data(), kByte, 0, &request));
  EXPECT_EQ(all.marks(), counting(4, 1));
  EXPECT_EQ(all.data()[kCount], rank == 0 ? own : 0);
}

TEST_F(Large, ReduceByAKernelAndByAnOperationThatOnlyMpiKnows) {
  const auto reduced = [&](ferry_type type, ferry_op op) {
    const Buffer buffer;
    buffer.mark(rank == 0 ? 16 : 0);
    finish(ferry_start_reduce(comm, buffer.data(), buffer.data(), kCount, type, op, 0, &request));
    return buffer.marks();
  };
  const Ints own = counting(4, 0);
  EXPECT_EQ(reduced(kByte, builtin_op(FERRY_SUM)), rank == 0 ? (Ints{16, 18, 20, 22}) : own);
  EXPECT_EQ(reduced(ferry_mpi_type(MPI_BYTE), ferry_mpi_op(MPI_BXOR)),
            rank == 0 ? Ints(4, 16) : own);
}

}  // namespace
