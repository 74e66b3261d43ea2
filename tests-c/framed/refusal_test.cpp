// A receive that does not fit is refused, writes nothing and leaves the message in place.
#include "model/buffer.hpp"
#include "model/checks.hpp"

namespace model {
namespace {

/// The message goes from rank 0 to the last rank, where `misreceive` runs before the right receive.
template <class Misreceive>
void before_receiving(const Message& message, Misreceive misreceive) {
  const Comm comm = Comm::fresh();
  if (comm.rank() == 0) {
    EXPECT_TRUE(matches_model(comm, Transfer{Verb::kSend, message, comm.last()}));
  }
  if (comm.rank() == comm.last()) {
    misreceive(comm);
    EXPECT_TRUE(matches_model(comm, Transfer{Verb::kReceive, message, 0}));
  }
}

void expect_refusal(const Comm& comm, const Message& belief, ferry_status status,
                    std::vector<std::string> phrases) {
  Buffer room({belief.rows * belief.cols}, belief.type);
  const Buffer untouched = room;
  ferry_view view{room.data(), belief.type, belief.shape, belief.rows, belief.cols, belief.rows};
  phrases.insert(phrases.end(), {rank_name(0), rank_name(comm.last())});
  EXPECT_TRUE(fails(ferry_receive(comm, &view, nullptr, 0), status, phrases));
  EXPECT_TRUE(room == untouched);
}

TEST(Refusal, NamesBothRanksWhatWasSentAndWhatWasExpected) {
  for (const std::int64_t count : {5, 1001, 300007}) {
    before_receiving({FERRY_SEQUENCE, kDouble, count, 1, 1}, [&](const Comm& comm) {
      const std::string sent = std::to_string(count);
      expect_refusal(comm, {FERRY_SCALAR, kDouble}, FERRY_ERR_MISMATCH,
                     {sent, "sequence", "scalar"});
      expect_refusal(comm, {FERRY_MATRIX, kDouble, count, 1}, FERRY_ERR_MISMATCH, {sent, "matrix"});
      expect_refusal(comm, {FERRY_SEQUENCE, kInt64, count}, FERRY_ERR_MISMATCH,
                     {"8-byte float", "8-byte integer"});
      expect_refusal(comm, {FERRY_SEQUENCE, kFloat, 2 * count}, FERRY_ERR_MISMATCH,
                     {"8-byte float", "4-byte float"});
      expect_refusal(comm, {FERRY_SEQUENCE, kDouble, count - 1}, FERRY_ERR_TOO_SMALL,
                     {sent, std::to_string(count - 1)});
    });
  }
}

TEST(Refusal, AMatrixNeedsRoomInBothDirections) {
  before_receiving({FERRY_MATRIX, kDouble, 6, 7, 1}, [](const Comm& comm) {
    expect_refusal(comm, {FERRY_MATRIX, kDouble, 5, 7}, FERRY_ERR_TOO_SMALL, {});
    expect_refusal(comm, {FERRY_MATRIX, kDouble, 6, 6}, FERRY_ERR_TOO_SMALL, {});
  });
}

TEST(Refusal, ListsAndSequencesDoNotMix) {
  before_receiving({FERRY_LIST, kInt32, 40, 1, 1}, [](const Comm& comm) {
    expect_refusal(comm, {FERRY_SEQUENCE, kInt32, 40}, FERRY_ERR_MISMATCH, {"list"});
  });
  before_receiving({FERRY_SEQUENCE, kInt32, 40, 1, 1}, [](const Comm& comm) {
    const Transfer list{Verb::kReceive, {FERRY_LIST, kInt32}, 0};
    EXPECT_TRUE(fails(perform(comm, list).status, FERRY_ERR_MISMATCH, {"list", "sequence"}));
  });
}

ferry_status receive_into(const Comm& comm, bool (*place)(void*, int, ferry_view*)) {
  const ferry_sink sink{place, nullptr};
  ferry_view view{nullptr, kByte, FERRY_SEQUENCE, 0, 1, 0};
  return ferry_receive(comm, &view, &sink, 0);
}

TEST(Refusal, ASinkMayRefuseThrowOrForgetThePointer) {
  for (const std::int64_t bytes : {8, 1 << 20}) {
    before_receiving(bytes_message(bytes), [](const Comm& comm) {
      EXPECT_TRUE(fails(receive_into(comm, [](auto...) { return false; }), FERRY_ERR_REFUSED));
      EXPECT_TRUE(fails(receive_into(comm, [](auto...) { return true; }), FERRY_ERR_ARGUMENT));
      EXPECT_THROW(receive_into(comm, [](auto...) -> bool { throw std::bad_alloc(); }),
                   std::bad_alloc);
    });
  }
}

TEST(Refusal, AListSurvivesASinkThatRefusesOrThrows) {
  for (const std::int64_t bytes : {8, 1 << 20}) {
    before_receiving({FERRY_LIST, kByte, bytes, 1, 1}, [](const Comm& comm) {
      const ferry_parts_sink refuses{[](auto...) { return false; }, nullptr};
      const ferry_parts_sink throws{[](auto...) -> bool { throw std::bad_alloc(); }, nullptr};
      EXPECT_TRUE(fails(ferry_receive_list(comm, &refuses, kByte, 0), FERRY_ERR_REFUSED));
      EXPECT_THROW(ferry_receive_list(comm, &throws, kByte, 0), std::bad_alloc);
    });
  }
}

TEST(Refusal, CollectRangesNeverOverrunsARange) {
  const Comm comm = Comm::fresh();
  const Message message{FERRY_SEQUENCE, kInt32, 9, 1, 1};
  if (comm.rank() != 0) {
    EXPECT_TRUE(matches_model(comm, Transfer{Verb::kSend, message, 0}));
  } else if (comm.size() > 1) {
    const Outcome outcome = perform(comm, {Verb::kCollectRanges, {FERRY_SEQUENCE, kInt32, 8}});
    EXPECT_TRUE(fails(outcome.status, FERRY_ERR_TOO_SMALL));
    EXPECT_FALSE(outcome.wrote_elsewhere);
    EXPECT_TRUE(matches_model(comm, Transfer{Verb::kCollectRanges, message}));
  }
}

TEST(Refusal, SignednessAndTheTypeOfAnEmptySequenceDoNotCount) {
  const Comm comm = Comm::fresh();
  EXPECT_TRUE(ok(send_value(comm, 7U, comm.next())));
  EXPECT_TRUE(ok(send_items(comm, std::vector<char>(), comm.next())));
  int value = 0;
  std::vector<double> none;
  EXPECT_TRUE(ok(receive_value(comm, value, comm.previous())));
  EXPECT_TRUE(ok(receive_items(comm, none, comm.previous())));
  EXPECT_EQ(value, 7);
}

TEST(Refusal, ZeroIsAnEmptySequenceOnlyOnRequest) {
  for (const bool requested : {false, true}) {
    const Comm comm = Comm::fresh(FERRY_PRIVATE | (requested ? FERRY_ZERO_IS_EMPTY : 0));
    std::vector<double> none;
    int value = -1;
    EXPECT_TRUE(ok(send_value(comm, 0, comm.next())));
    EXPECT_TRUE(ok(send_items(comm, none, comm.next())));
    EXPECT_TRUE(ok(send_value(comm, 1, comm.next())));
    if (requested) {
      EXPECT_TRUE(ok(receive_items(comm, none, comm.previous())));
      EXPECT_TRUE(ok(receive_value(comm, value, comm.previous())));
    } else {
      EXPECT_TRUE(fails(receive_items(comm, none, comm.previous()), FERRY_ERR_MISMATCH));
      EXPECT_TRUE(ok(receive_value(comm, value, comm.previous())));
      EXPECT_TRUE(fails(receive_value(comm, value, comm.previous()), FERRY_ERR_MISMATCH));
      EXPECT_TRUE(ok(receive_items(comm, none, comm.previous())));
    }
    EXPECT_EQ(value, 0);
    EXPECT_TRUE(fails(receive_items(comm, none, comm.previous()), FERRY_ERR_MISMATCH));
    EXPECT_TRUE(ok(receive_value(comm, value, comm.previous())));
  }
}

TEST(Refusal, TheDrainCheckFindsAStrayMessageAndConsumesNothing) {
  const Comm comm = Comm::fresh();
  const Message stray{FERRY_SEQUENCE, kInt32, 11, 1, 1};
  if (comm.rank() == comm.last()) {
    EXPECT_TRUE(matches_model(comm, Transfer{Verb::kSend, stray, 0}));
  }
  int source = -2;
  ferry_view first{};
  EXPECT_TRUE(fails(ferry_check_drained(comm, &source, &first), FERRY_ERR_UNRECEIVED));
  EXPECT_EQ(source, comm.rank() == 0 ? comm.last() : -1);
  if (comm.rank() == 0) {
    EXPECT_EQ(first.rows, 11);
    EXPECT_TRUE(matches_model(comm, Transfer{Verb::kReceive, stray, comm.last()}));
  }
  EXPECT_TRUE(ok(ferry_check_drained(comm, &source, &first)));
  EXPECT_EQ(source, -1);
}

}  // namespace
}  // namespace model
