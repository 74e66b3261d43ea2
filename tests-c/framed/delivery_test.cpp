// Framed messages arrive whole and in order, in every shape and at every size.
#include "model/checks.hpp"
#include "model/usage.hpp"

namespace model {
namespace {

/// Rank 0 sends to the last rank, and the others stay out of it.
void send_to_last(const Comm& comm, const Message& message) {
  if (comm.rank() == 0) {
    EXPECT_TRUE(matches_model(comm, Transfer{Verb::kSend, message, comm.last()}));
  }
  if (comm.rank() == comm.last()) {
    EXPECT_TRUE(matches_model(comm, Transfer{Verb::kReceive, message, 0}));
  }
}

TEST(Delivery, EverySizeNearASmallPowerOfTwo) {
  const Comm comm = Comm::fresh();
  for (std::int64_t power = 128; power <= 65536; power *= 2) {
    for (std::int64_t bytes = power == 128 ? 0 : power - 65; bytes <= power + 65; ++bytes) {
      send_to_last(comm, bytes_message(bytes));
    }
  }
}

TEST(Delivery, EachShapeOnBothSidesOfEveryPowerOfTwo) {
  const Comm comm = Comm::fresh();
  for (const std::int64_t bytes : sizes_around_powers_of_two(4 * kMiB)) {
    send_to_last(comm, bytes_message(bytes));
    send_to_last(comm, {FERRY_LIST, kByte, bytes, 1, static_cast<std::uint64_t>(bytes)});
    pass_on(comm, {FERRY_MATRIX, kByte, bytes / 8, 8, 1}, 3, 5);
  }
}

/// A label holds up to 4095 rows and columns, and a short list travels with its lengths.
TEST(Delivery, MatricesAndListsAtTheLimitsOfOneRecord) {
  const Comm comm = Comm::fresh();
  for (const std::int64_t many : {4095, 4096}) {
    for (const std::int64_t few : {0, 1, 2}) {
      pass_on(comm, {FERRY_MATRIX, kByte, many, few, 1}, 3, 5);
      pass_on(comm, {FERRY_MATRIX, kByte, few, many, 2}, 3, 5);
    }
  }
  for (std::int64_t bytes = 3800; bytes <= 4000; ++bytes) {
    send_to_last(comm, {FERRY_LIST, kByte, bytes, 1, 1});
  }
}

/// A pair tries both the ring and a direct copy within its first few messages of each size.
TEST(Delivery, LargeMessagesByEitherWay) {
  const Comm comm = Comm::fresh();
  for (const std::int64_t bytes : {40011, 100003, 2500009}) {
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      send_to_last(comm, bytes_message(bytes, seed));
    }
  }
  // Direct copies skip the gaps between long columns, and leave short ones to the ring.
  for (const auto& [rows, send_padding] : {std::pair{1001, 3}, std::pair{101, 0}}) {
    const Comm unused_so_far = Comm::fresh();
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      pass_on(unused_so_far, {FERRY_MATRIX, kDouble, rows, 50, seed}, send_padding, 5);
    }
  }
}

TEST(Delivery, EveryTypeAsScalarAndSequence) {
  const Comm comm = Comm::fresh();
  for (const ferry_type type : kTypes) {
    pass_on(comm, {FERRY_SCALAR, type, 1, 1, 1}, 0, 0, false);
    pass_on(comm, {FERRY_SEQUENCE, type, 37, 1, 2}, 0, 0, false);
  }
}

TEST(Delivery, MatricesKeepTheirShapeAndLeavePaddingAlone) {
  const Comm comm = Comm::fresh();
  const std::vector<std::pair<int, int>> shapes{{0, 0}, {0, 5},     {5, 0},     {1, 1},
                                                {3, 4}, {1, 20000}, {20000, 3}, {301, 307}};
  for (const auto& [rows, cols] : shapes) {
    for (const int padded : {0, 1, 2, 3}) {
      pass_on(comm, {FERRY_MATRIX, kDouble, rows, cols, 7}, padded & 1, padded & 2, padded != 3);
    }
  }
}

TEST(Delivery, RandomMessagesMatchTheModel) {
  const Comm comm = Comm::fresh();
  Random random(number_from_environment("TEST_SEED", 1));
  for (int round = 0; round < 100; ++round) {
    const Message message = random_message(random, 19, true);
    const int paddings = random.below(9);
    pass_on(comm, message, paddings / 3, paddings % 3, random.one_in(2));
  }
}

TEST(Delivery, OrderHoldsWhenTheRingOverflows) {
  const Comm comm = Comm::fresh();
  for (const Verb verb : {Verb::kSend, Verb::kReceive}) {
    Random random(5);
    const int peer = verb == Verb::kSend ? comm.next() : comm.previous();
    for (std::uint64_t index = 0; index < 1500; ++index) {
      const Message message = bytes_message(random.magnitude(index % 100 == 99 ? 17 : 12), index);
      EXPECT_TRUE(matches_model(comm, Transfer{verb, message, peer}));
    }
  }
}

TEST(Delivery, EverySendFormMeetsEveryReceiveForm) {
  const Comm comm = Comm::fresh();
  for (const std::int64_t count : {0, 5, 3000, 50000}) {
    const Message message{FERRY_SEQUENCE, kInt32, count, 1, 9};
    for (const Verb send : {Verb::kShare, Verb::kDistribute, Verb::kDistributeRanges}) {
      for (const Verb receive : {Verb::kCollect, Verb::kCollectRanges}) {
        const Transfer sender{send, message};
        const Transfer receiver{receive, message};
        const std::vector<const Transfer*> senders(comm.last(), &sender);
        EXPECT_TRUE(matches_model(comm, sender));
        EXPECT_EQ(
            fault(perform(comm, receiver), expected(receiver, senders, comm.rank(), comm.size())),
            "")
            << describe(sender) << " to " << describe(receiver);
      }
    }
  }
}

TEST(Delivery, PeekDescribesTheNextMessageAndLeavesIt) {
  const Comm comm = Comm::fresh();
  const Message message{FERRY_MATRIX, kFloat, 3, 4, 1};
  EXPECT_TRUE(matches_model(comm, Transfer{Verb::kSend, message, comm.next(), 2}));
  ferry_view next{};
  EXPECT_TRUE(ok(ferry_peek(comm, &next, comm.previous())));
  EXPECT_EQ(next.shape, FERRY_MATRIX);
  EXPECT_EQ(describe(next.type), describe(kFloat));
  EXPECT_EQ(next.rows, 3);
  EXPECT_EQ(next.cols, 4);
  EXPECT_TRUE(matches_model(comm, Transfer{Verb::kPeekAndReceive, message, comm.previous()}));
}

TEST(Delivery, ARankCanSendToItselfAtAnySize) {
  const Comm comm = Comm::fresh();
  for (const Verb verb : {Verb::kSend, Verb::kReceive}) {
    for (const std::int64_t bytes : {0, 8, 1 << 20}) {
      EXPECT_TRUE(matches_model(comm, Transfer{verb, bytes_message(bytes), comm.rank()}));
    }
  }
}

TEST(Delivery, ARingInWhichEveryRankSendsFirstFinishes) {
  const Comm comm = Comm::fresh();
  const std::int64_t largest = (comm.size() == 2 ? 64 : 2) * kMiB;
  for (const std::int64_t bytes : {std::int64_t{5000}, std::int64_t{70000}, largest}) {
    EXPECT_TRUE(matches_model(comm, Transfer{Verb::kSend, bytes_message(bytes), comm.next()}));
    EXPECT_TRUE(
        matches_model(comm, Transfer{Verb::kReceive, bytes_message(bytes), comm.previous()}));
  }
}

}  // namespace
}  // namespace model
