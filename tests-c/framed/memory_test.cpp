// What framed messages cost in memory, and the largest of them. Two ranks.
#include "model/checks.hpp"
#include "model/huge.hpp"
#include "model/usage.hpp"

namespace model {
namespace {

ferry_status move_to_rank_1(const Comm& comm, ferry_view view) {
  return comm.rank() == 0 ? ferry_send(comm, &view, 1) : ferry_receive(comm, &view, nullptr, 0);
}

void stream(const Comm& comm, std::int64_t messages) {
  std::int64_t wrong = 0;
  for (std::int64_t index = 0; index < messages; ++index) {
    std::int64_t value = comm.rank() == 0 ? index : -1;
    require(move_to_rank_1(comm, ferry::detail::scalar_view(&value)));
    wrong += static_cast<int>(value != index);
  }
  EXPECT_EQ(wrong, 0);
}

TEST(Memory, ALargeTransferNeedsAtMost16MiB) {
  const Comm comm = Comm::fresh();
  constexpr std::int64_t kBytes = 96 * kMiB;
  Bytes data(kBytes, 1);
  const std::vector<ferry_view> views{
      {data.data(), kByte, FERRY_SEQUENCE, kBytes, 1, 0},
      {data.data(), kByte, FERRY_MATRIX, 30, kBytes / 32, 32},
      {data.data(), kByte, FERRY_MATRIX, kBytes / 2 - 8, 2, kBytes / 2},
  };
  for (const ferry_view& view : views) {
    EXPECT_LE(peak_growth([&] { require(move_to_rank_1(comm, view)); }), 16 * kMiB) << view.rows;
  }

  std::array<ferry_part, 2> halves{{{data.data(), kBytes / 2}, {&data[kBytes / 2], kBytes / 2}}};
  const ferry_parts_sink sink{[](void* context, ferry_part* parts, std::int64_t count) {
                                std::copy_n(static_cast<ferry_part*>(context), count, parts);
                                return true;
                              },
                              halves.data()};
  EXPECT_LE(peak_growth([&] {
              require(comm.rank() == 0 ? ferry_send_list(comm, halves.data(), 2, kByte, 1)
                                       : ferry_receive_list(comm, &sink, kByte, 0));
            }),
            16 * kMiB);
}

TEST(Memory, AMillionMessagesLeakNothing) {
  const Comm comm = Comm::fresh();
  const auto rounds = [&](int count) {
    // The barrier bounds the backlog, for which MPI would keep buffers.
    for (int round = 0; round < count; ++round) {
      stream(comm, 1000);
      require(ferry_barrier(comm));
    }
  };
  rounds(100);
  const std::int64_t before = heap_bytes();
  rounds(1000);
  EXPECT_LT(heap_bytes() - before, 1000000) << "a byte a message";
}

TEST(TrueSize, ASendOfMoreThan2To31ElementsArrivesWhole) {
  const Comm comm = Comm::fresh();
  const HugeBuffer buffer(kPastInt + 1);
  buffer.fill(comm.rank(), 0, kPastInt);
  const ferry_view view{buffer.data(), kByte, FERRY_SEQUENCE, kPastInt, 1, 0};
  EXPECT_LE(peak_growth([&] { require(move_to_rank_1(comm, view)); }), 16 * kMiB);
  EXPECT_TRUE(buffer.holds(0, 0, kPastInt));
  EXPECT_EQ(buffer.data()[kPastInt], 0);
}

/// The receiver first sits in MPI, which takes the backlog in. That is of a fixed length, so that
/// the two sides compare whatever their speeds.
template <class Stream>
std::int64_t growth_with_late_receiver(const Comm& comm, Stream run) {
  constexpr std::int64_t kBacklog = 300000;
  constexpr std::int64_t kMessages = 10000000;
  MPI_Barrier(MPI_COMM_WORLD);
  return peak_growth([&] {
    if (comm.rank() == 1) {
      MPI_Barrier(MPI_COMM_WORLD);
    }
    run(kBacklog);
    if (comm.rank() == 0) {
      MPI_Barrier(MPI_COMM_WORLD);
    }
    run(kMessages);
  });
}

TEST(TrueSize, ASenderTenMillionMessagesAheadStaysInBoundedMemory) {
  const Comm comm = Comm::fresh();
  MPI_Comm raw = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &raw);
  // Plain MPI goes first. It keeps the buffers of its backlog, so Ferry must get by with those.
  growth_with_late_receiver(comm, [&](std::int64_t messages) {
    for (std::int64_t index = 0, value = 0; index < messages; ++index) {
      comm.rank() == 0 ? MPI_Send(&value, 1, MPI_INT64_T, 1, 0, raw)
                       : MPI_Recv(&value, 1, MPI_INT64_T, 0, 0, raw, MPI_STATUS_IGNORE);
    }
  });
  MPI_Comm_free(&raw);
  const auto framed = [&](std::int64_t messages) { stream(comm, messages); };
  EXPECT_LE(growth_with_late_receiver(comm, framed), 16 * kMiB);
}

}  // namespace
}  // namespace model
