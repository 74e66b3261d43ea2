#include <array>
#include <stdexcept>
#include <thread>

#include "fixture.hpp"

namespace {

using namespace fixture;
using Messages = PlainTest;

ferry_status receive_resized(const ferry_comm* comm, Ints& values, int from, MPI_Status* status) {
  auto place = [&](int /*source*/, ferry_view& view) {
    values.resize(view.rows);
    view.data = values.data();
  };
  const ferry_sink sink = ferry::detail::sink_of(place);
  return ferry_plain_receive_any(comm, &sink, kInt, from, MPI_ANY_TAG, status);
}

TEST_F(Messages, MatchRawMpiInBothDirections) {
  for (const int count : {0, 1, 1000, 100003}) {
    const Ints mine = counting(count, rank);
    Ints got(count);
    MPI_Irecv(got.data(), count, MPI_INT, previous, 3, MPI_COMM_WORLD, &request);
    finish(ferry_plain_send(comm, mine.data(), count, kInt, next, 3));
    EXPECT_EQ(got, counting(count, previous));

    EXPECT_OK(ferry_plain_start_send(comm, mine.data(), count, kInt, next, 4, true, &request));
    got.assign(count + 5, -1);
    EXPECT_OK(ferry_plain_receive(comm, got.data(), count + 5, kInt, MPI_ANY_SOURCE, 4, &status));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    std::int64_t received = -1;
    EXPECT_OK(ferry_plain_count(&status, kInt, &received));
    EXPECT_EQ(received, count);
    EXPECT_EQ(status.MPI_SOURCE, previous);
    EXPECT_EQ(got[count], -1);
    got.resize(count);
    EXPECT_EQ(got, counting(count, previous));
  }
}

TEST_F(Messages, KeepTheCallersDatatype) {
  const Spaced spaced;
  const Ints mine = counting(400, 0);
  Ints got(200);
  MPI_Irecv(got.data(), 200, MPI_INT, previous, 1, MPI_COMM_WORLD, &request);
  finish(ferry_plain_send(comm, mine.data(), 200, spaced.type(), next, 1));
  EXPECT_EQ(got[1], 2);
  EXPECT_EQ(got[199], 398);

  // Interleaved items of one array do not overlap.
  Ints pairs = counting(400, 1000 * rank);
  EXPECT_OK(ferry_plain_send_receive(comm, pairs.data(), 200, next, 2, &pairs[1], 200, previous, 2,
                                     spaced.type(), nullptr));
  EXPECT_EQ(pairs[398], 1000 * rank + 398);
  EXPECT_EQ(pairs[399], 1000 * previous + 398);
}

TEST_F(Messages, RecordsTravelAsBytes) {
  using Record = std::array<char, 7>;
  const std::vector<Record> mine(30, {'r', 'e', 'c', 'o', 'r', 'd', 0});
  std::vector<char> got(210);
  MPI_Irecv(got.data(), 210, MPI_BYTE, previous, 1, MPI_COMM_WORLD, &request);
  finish(ferry_plain_send(comm, mine.data(), 30, type_of<Record>(), next, 1));
  EXPECT_STREQ(&got[203], "record");
}

TEST_F(Messages, ASynchronousSendWaitsForItsReceive) {
  request = start_send(size, rank, 1, true);
  bool done = true;
  EXPECT_OK(ferry_test(comm, &request, &done, nullptr));
  EXPECT_FALSE(done);
  int got = 0;
  finish(ferry_plain_receive(comm, &got, 1, kInt, rank, 1, MPI_STATUS_IGNORE));
  EXPECT_EQ(got, size);
}

TEST_F(Messages, NoProcessAndNoDataAreFine) {
  Ints got{7};
  EXPECT_OK(ferry_plain_send_receive(comm, got.data(), 1, MPI_PROC_NULL, 0, got.data(), 1,
                                     MPI_PROC_NULL, 0, kInt, &status));
  EXPECT_EQ(status.MPI_SOURCE, MPI_PROC_NULL);
  EXPECT_EQ(got, Ints{7});
  EXPECT_OK(receive_resized(comm, got, MPI_PROC_NULL, nullptr));
  EXPECT_EQ(got, Ints{});
  EXPECT_OK(
      ferry_plain_send_receive(comm, nullptr, 0, next, 5, nullptr, 0, previous, 5, kInt, &status));
  EXPECT_EQ(status.MPI_TAG, 5);
}

TEST_F(Messages, AMatchedMessageIsHiddenFromOtherReceives) {
  bool found = true;
  MPI_Message message = MPI_MESSAGE_NULL;
  EXPECT_OK(ferry_plain_match(comm, previous, 9, false, &found, &message, nullptr));
  EXPECT_FALSE(found);
  for (const bool blocking : {true, false}) {
    MPI_Request sending = start_send(rank, next, blocking ? 1 : 2);
    EXPECT_OK(ferry_plain_probe(comm, MPI_ANY_SOURCE, MPI_ANY_TAG, true, nullptr, &status));
    EXPECT_EQ(status.MPI_TAG, blocking ? 1 : 2);
    EXPECT_OK(
        ferry_plain_match(comm, previous, status.MPI_TAG, blocking, &found, &message, &status));
    EXPECT_TRUE(found);
    EXPECT_OK(ferry_plain_probe(comm, previous, status.MPI_TAG, false, &found, nullptr));
    EXPECT_FALSE(found);
    int got = -1;
    finish(blocking ? ferry_plain_receive_matched(comm, &got, 1, kInt, &message, nullptr)
                    : ferry_plain_start_receive_matched(comm, &got, 1, kInt, &message, &request));
    EXPECT_EQ(got, previous);
    EXPECT_BAD_ARGUMENT(ferry_plain_receive_matched(comm, &got, 1, kInt, &message, nullptr),
                        "MPI_MESSAGE_NULL");
    EXPECT_OK(ferry_wait(comm, &sending, nullptr));
  }
}

TEST_F(Messages, AResizingWildcardReceiveGetsTheMessageThatItMeasured) {
  const Ints mine = counting(100L * rank, rank);
  EXPECT_OK(ferry_plain_start_send(comm, mine.data(), 100L * rank, kInt, 0, rank, false, &request));
  for (int i = 0; rank == 0 && i < size; ++i) {
    Ints got{-1};
    EXPECT_OK(receive_resized(comm, got, MPI_ANY_SOURCE, &status));
    EXPECT_EQ(got, counting(100L * status.MPI_SOURCE, status.MPI_TAG));
  }
  finish(FERRY_OK);
}

TEST_F(Messages, AResizingReceiveThatFailsLeavesTheMessage) {
  request = start_send(rank, next, 1);
  const ferry_sink refusing{[](void*, int, ferry_view*) { return false; }, nullptr};
  const ferry_sink throwing{[](void*, int, ferry_view*) -> bool { throw std::bad_alloc(); },
                            nullptr};
  EXPECT_ERROR(ferry_plain_receive_any(comm, &refusing, kInt, previous, 1, nullptr),
               FERRY_ERR_REFUSED, "");
  EXPECT_THROW(ferry_plain_receive_any(comm, &throwing, kInt, previous, 1, nullptr),
               std::bad_alloc);
  EXPECT_ERROR(ferry_plain_receive_any(comm, &throwing, type_of<double>(), previous, 1, nullptr),
               FERRY_ERR_MISMATCH, "4 bytes");
  Ints got;
  finish(receive_resized(comm, got, previous, nullptr));
  EXPECT_EQ(got, Ints{previous});
}

TEST_F(Messages, TheLargestTagWorksAndTheNextIsRefused) {
  int* most = nullptr;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &most, &found);
  int got = -1;
  EXPECT_OK(ferry_plain_send_receive(comm, &rank, 1, next, *most, &got, 1, previous, *most, kInt,
                                     nullptr));
  EXPECT_EQ(got, previous);
  // Where MPI_TAG_UB is INT_MAX, one more wraps round.
  const auto above = static_cast<int>(static_cast<unsigned>(*most) + 1);
  for (const int tag : {above, -7}) {
    EXPECT_BAD_ARGUMENT(ferry_plain_send(comm, &got, 1, kInt, next, tag), "MPI_TAG_UB");
    EXPECT_BAD_ARGUMENT(ferry_plain_receive(comm, &got, 1, kInt, next, tag, nullptr), "MPI_TAG_UB");
    EXPECT_BAD_ARGUMENT(ferry_plain_probe(comm, next, tag, true, nullptr, nullptr), "MPI_TAG_UB");
  }
  EXPECT_BAD_ARGUMENT(ferry_plain_send(comm, &got, 1, kInt, next, MPI_ANY_TAG), "MPI_TAG_UB");
}

TEST_F(Messages, BadArgumentsAreNamed) {
  Ints data(3);
  EXPECT_BAD_ARGUMENT(ferry_plain_send(comm, data.data(), -1, kInt, next, 0), "-1");
  EXPECT_BAD_ARGUMENT(ferry_plain_send(comm, data.data(), INT64_MAX, kInt, next, 0), "overflows");
  EXPECT_BAD_ARGUMENT(ferry_plain_send(comm, nullptr, 1, kInt, next, 0), "null");
  EXPECT_BAD_ARGUMENT(ferry_plain_send(nullptr, data.data(), 1, kInt, next, 0), "null");
  EXPECT_BAD_ARGUMENT(ferry_plain_send(comm, data.data(), 1, kInt, size, 0), "rank");
  EXPECT_BAD_ARGUMENT(ferry_plain_send(comm, data.data(), 1, kInt, MPI_ANY_SOURCE, 0), "rank");
  EXPECT_BAD_ARGUMENT(
      ferry_plain_send(comm, data.data(), 1, ferry_mpi_type(MPI_DATATYPE_NULL), next, 0),
      "MPI_DATATYPE_NULL");
  EXPECT_BAD_ARGUMENT(ferry_plain_start_receive(comm, data.data(), 1, kInt, next, 0, nullptr),
                      "null");
  EXPECT_BAD_ARGUMENT(ferry_plain_probe(comm, next, 0, false, nullptr, nullptr), "null");
  EXPECT_BAD_ARGUMENT(ferry_plain_send_receive(comm, data.data(), 2, next, 0, &data[1], 2, previous,
                                               0, kInt, nullptr),
                      "overlap");
}

TEST_F(Messages, TheSparseAllToAllSendsOnlyWhatIsThere) {
  // Each rank sends 50 pairs to the next, which receives them as single integers.
  const Ints mine = counting(104, 1000 * rank);
  Ints got(103, -1);
  Counts in_counts(size);
  Counts out_counts(size);
  Counts in_offsets(size, -99);
  Counts out_offsets(size, INT64_MAX);
  in_counts[next] = 50;
  in_offsets[next] = 2;
  out_counts[previous] = 100;
  out_offsets[previous] = 3;
  MPI_Datatype pair = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(2, MPI_INT, &pair);
  MPI_Type_commit(&pair);
  std::array<MPI_Request, 2> requests{};
  std::int64_t started = 0;
  const auto start = [&](int tag) {
    return ferry_plain_start_all_to_all_v(comm, mine.data(), in_counts.data(), in_offsets.data(),
                                          ferry_mpi_type(pair), got.data(), out_counts.data(),
                                          out_offsets.data(), kInt, tag, requests.data(), &started);
  };
  EXPECT_BAD_ARGUMENT(start(MPI_ANY_TAG), "MPI_TAG_UB");
  in_counts[next] = -50;
  EXPECT_BAD_ARGUMENT(start(6), "-50");
  in_counts[next] = 50;
  EXPECT_OK(start(6));
  EXPECT_EQ(started, 2);
  EXPECT_OK(ferry_wait_all(nullptr, requests.data(), 2, nullptr));
  MPI_Type_free(&pair);
  EXPECT_EQ(got[2], -1);
  EXPECT_EQ(Ints(got.begin() + 3, got.end()), counting(100, 1000 * previous + 4));

  const Counts none(size);
  EXPECT_OK(ferry_plain_start_all_to_all_v(comm, nullptr, none.data(), nullptr, kInt, nullptr,
                                           none.data(), nullptr, kInt, 6, nullptr, &started));
  EXPECT_EQ(started, 0);
}

using Threads = PlainTest;

TEST_F(Threads, ResizingWildcardReceivesNeverMixMessages) {
  constexpr int kEach = 100;
  const auto receive_all = [&] {
    for (int i = 0; i < kEach; ++i) {
      Ints got;
      MPI_Status seen;
      EXPECT_OK(receive_resized(comm, got, MPI_ANY_SOURCE, &seen));
      EXPECT_EQ(got, counting(seen.MPI_TAG, 0));
    }
  };
  std::thread first(receive_all);
  std::thread second(receive_all);
  for (int count = 0; count < 2 * kEach; ++count) {
    EXPECT_OK(ferry_plain_send(comm, counting(count, 0).data(), count, kInt, next, count));
  }
  first.join();
  second.join();
}

using Stuck = PlainTest;

// Registered as a run that FERRY_TIMEOUT must end.
TEST_F(Stuck, AReceiveWithNoSender) {
  int got = 0;
  EXPECT_OK(ferry_plain_receive(comm, &got, 1, kInt, MPI_ANY_SOURCE, 8, nullptr));
}

}  // namespace
