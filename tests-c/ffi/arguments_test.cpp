// Bad arguments give an error that names the cause, and leave the communicator usable.
#include <limits>

#include "model/checks.hpp"

namespace model {
namespace {

constexpr std::int64_t kHuge = std::numeric_limits<std::int64_t>::max() / 2;
constexpr ferry_op kSum = ferry::detail::builtin_op(FERRY_SUM);

testing::AssertionResult refused(ferry_status status, const std::string& phrase = "") {
  return fails(status, FERRY_ERR_ARGUMENT, {phrase});
}

class Arguments : public testing::Test {
 protected:
  void TearDown() override {
    int source = 0;
    ferry_view first{};
    EXPECT_TRUE(ok(ferry_check_drained(comm_, &source, &first)));
    EXPECT_TRUE(matches_model(comm_, Collective{form_named("all_reduce"), 2}));
  }

  /// Every collective that takes one count.
  void expect_all_refuse(const void* in, void* out, std::int64_t count, ferry_type type,
                         const std::string& phrase) {
    const int root = comm_.rank();
    EXPECT_TRUE(refused(ferry_broadcast(comm_, out, count, type, root), phrase));
    EXPECT_TRUE(refused(ferry_reduce(comm_, in, out, count, type, kSum, root), phrase));
    for (const auto reduction : {ferry_all_reduce, ferry_scan, ferry_exclusive_scan}) {
      EXPECT_TRUE(refused(reduction(comm_, in, out, count, type, kSum), phrase));
    }
    for (const auto rooted : {ferry_gather, ferry_scatter}) {
      EXPECT_TRUE(refused(rooted(comm_, in, out, count, type, root), phrase));
    }
    for (const auto everywhere : {ferry_all_gather, ferry_all_to_all}) {
      EXPECT_TRUE(refused(everywhere(comm_, in, out, count, type), phrase));
    }
    const ferry_parts_sink sink{[](auto...) { return false; }, nullptr};
    EXPECT_TRUE(refused(ferry_gather_any(comm_, in, count, &sink, type, root), phrase));
    EXPECT_TRUE(refused(ferry_all_gather_any(comm_, in, count, &sink, type), phrase));
    // This one checks its arguments together with the other ranks, so all need the same root.
    EXPECT_TRUE(refused(ferry_scatter_requested(comm_, out, count, type, 0), phrase));
    expect_framed_refuse({out, type, FERRY_SEQUENCE, count, 1, 0}, phrase);
    const ferry_part part{out, count};
    EXPECT_TRUE(refused(ferry_send_list(comm_, &part, 1, type, comm_.next()), phrase));
  }

  void expect_framed_refuse(ferry_view view, const std::string& phrase) {
    EXPECT_TRUE(refused(ferry_send(comm_, &view, comm_.next()), phrase));
    EXPECT_TRUE(refused(ferry_share(comm_, &view), phrase));
    EXPECT_TRUE(refused(ferry_receive(comm_, &view, nullptr, comm_.next()), phrase));
  }

  /// Every collective that takes a count for each rank.
  void expect_varying_refuse(const std::int64_t* counts, const std::int64_t* offsets) {
    const int root = comm_.rank();
    EXPECT_TRUE(refused(ferry_gather_v(comm_, in(), 2, out(), counts, offsets, kInt64, root)));
    EXPECT_TRUE(refused(ferry_scatter_v(comm_, in(), counts, offsets, out(), 2, kInt64, root)));
    EXPECT_TRUE(refused(ferry_all_gather_v(comm_, in(), 2, out(), counts, offsets, kInt64)));
    EXPECT_TRUE(refused(
        ferry_all_to_all_v(comm_, in(), all(2).data(), nullptr, out(), counts, offsets, kInt64)));
  }

  [[nodiscard]] std::vector<std::int64_t> all(std::int64_t value) const {
    std::vector<std::int64_t> values(comm_.size(), value);
    return values;
  }
  std::int64_t* in() { return memory_.data(); }
  std::int64_t* out() { return &memory_[32]; }

  Comm comm_ = Comm::fresh();
  std::array<std::int64_t, 64> memory_{};
};

TEST_F(Arguments, ANullPointerWithACount) {
  expect_all_refuse(nullptr, nullptr, 2, kInt64, "null");
  expect_framed_refuse({nullptr, kInt64, FERRY_SCALAR, 0, 0, 0}, "null");
  expect_varying_refuse(nullptr, nullptr);
}

TEST_F(Arguments, ANegativeCount) {
  expect_all_refuse(in(), out(), -7, kInt64, "-7");
  expect_varying_refuse(all(-7).data(), nullptr);
}

TEST_F(Arguments, ASizeThatOverflows) {
  expect_all_refuse(in(), out(), kHuge, kInt64, "");
  expect_framed_refuse({in(), kByte, FERRY_MATRIX, 1LL << 32, 1LL << 32, 1LL << 32}, "");
  expect_framed_refuse({in(), kInt64, FERRY_MATRIX, 1, 3, kHuge}, "");
  expect_varying_refuse(all(2).data(), all(kHuge).data());
}

TEST_F(Arguments, ATypeThatDoesNotExist) {
  expect_all_refuse(in(), out(), 1, {99, 8, 0}, "");
  expect_all_refuse(in(), out(), 1, {FERRY_SIGNED, 0, 0}, "");
}

TEST_F(Arguments, AShapeThatDoesNotExist) {
  expect_framed_refuse({in(), kInt64, 17, 1, 1, 1}, "17");
  expect_framed_refuse({in(), kInt64, FERRY_MATRIX, 4, 2, 3}, "stride");
}

TEST_F(Arguments, AnOperationThatDoesNotSuitTheType) {
  const std::vector<std::pair<ferry_type, std::uint32_t>> pairs{
      {kInt64, 99},
      {kInt64, FERRY_CALLBACK},
      {kDouble, FERRY_BIT_OR},
      {{FERRY_OPAQUE, 8, 0}, FERRY_SUM},
      {{FERRY_COMPLEX, 16, 0}, FERRY_MIN}};
  for (const auto& [type, op] : pairs) {
    EXPECT_TRUE(refused(ferry_all_reduce(comm_, in(), out(), 1, type, {op, nullptr, nullptr})));
  }
}

TEST_F(Arguments, ARankOutOfRange) {
  for (const int rank : {-9, comm_.size(), std::numeric_limits<int>::max()}) {
    const std::string number = std::to_string(rank);
    ferry_view view{in(), kInt64, FERRY_SCALAR, 1, 1, 1};
    ferry_comm* group = nullptr;
    EXPECT_TRUE(refused(ferry_send(comm_, &view, rank), number));
    EXPECT_TRUE(refused(ferry_peek(comm_, &view, rank), number));
    EXPECT_TRUE(refused(ferry_receive(comm_, &view, nullptr, rank), number));
    EXPECT_TRUE(refused(ferry_send_list(comm_, nullptr, 0, kByte, rank), number));
    EXPECT_TRUE(refused(ferry_broadcast(comm_, in(), 1, kInt64, rank), number));
    EXPECT_TRUE(refused(ferry_broadcast_any(comm_, &view, nullptr, rank), number));
    EXPECT_TRUE(refused(ferry_reduce(comm_, in(), out(), 1, kInt64, kSum, rank), number));
    EXPECT_TRUE(refused(ferry_gather(comm_, in(), out(), 1, kInt64, rank), number));
    EXPECT_TRUE(refused(ferry_scatter(comm_, in(), out(), 1, kInt64, rank), number));
    EXPECT_TRUE(refused(ferry_comm_subgroup(comm_, &rank, 1, &group), number));
  }
}

TEST_F(Arguments, ARankTwiceInASubgroup) {
  const std::array<int, 2> ranks{0, 0};
  ferry_comm* group = nullptr;
  EXPECT_TRUE(refused(ferry_comm_subgroup(comm_, ranks.data(), 2, &group)));
}

TEST_F(Arguments, OffsetsThatDecreaseOrAreNegative) {
  std::vector<std::int64_t> offsets = all(3);
  offsets.push_back(2);
  EXPECT_TRUE(refused(ferry_distribute_ranges(comm_, in(), offsets.data(), kInt64), "offset"));
  EXPECT_TRUE(refused(ferry_collect_ranges(comm_, out(), offsets.data(), kInt64), "offset"));
  expect_varying_refuse(all(2).data(), all(-1).data());
}

TEST_F(Arguments, OneNegativeRequestIsNamedOnEveryRank) {
  for (int culprit = 0; culprit < comm_.size(); ++culprit) {
    const std::int64_t count = comm_.rank() == culprit ? -7 : 1;
    EXPECT_TRUE(refused(ferry_scatter_requested(comm_, out(), count, kInt64, 0),
                        rank_name(culprit) + " asks for a negative count"));
  }
}

TEST_F(Arguments, CountsThatDoNotAddUp) { expect_varying_refuse(all(3).data(), nullptr); }

TEST_F(Arguments, BuffersThatOverlap) {
  const int root = comm_.rank();
  EXPECT_TRUE(refused(ferry_all_reduce(comm_, in(), in() + 1, 4, kInt64, kSum), "overlap"));
  EXPECT_TRUE(refused(ferry_reduce(comm_, in() + 1, in(), 4, kInt64, kSum, root), "overlap"));
  EXPECT_TRUE(refused(ferry_scan(comm_, in(), in() + 3, 4, kInt64, kSum), "overlap"));
  EXPECT_TRUE(refused(ferry_gather(comm_, in() + 1, in(), 4, kInt64, root), "overlap"));
  EXPECT_TRUE(refused(ferry_scatter(comm_, in(), in() + 1, 4, kInt64, root), "overlap"));
  EXPECT_TRUE(refused(ferry_all_gather(comm_, in() + 1, in(), 4, kInt64), "overlap"));
  EXPECT_TRUE(refused(ferry_all_to_all(comm_, in(), in() + 1, 4, kInt64), "overlap"));
  if (comm_.size() > 1) {
    EXPECT_TRUE(
        refused(ferry_all_gather_v(comm_, in(), 2, out(), all(2).data(), all(0).data(), kInt64),
                "overlap"));
  }
}

TEST_F(Arguments, ANullHandleViewOrSink) {
  ferry_view view{in(), kInt64, FERRY_SCALAR, 1, 1, 1};
  const ferry_sink empty{nullptr, nullptr};
  EXPECT_TRUE(refused(ferry_barrier(nullptr), "null"));
  EXPECT_TRUE(refused(ferry_send(nullptr, &view, 0), "null"));
  EXPECT_TRUE(refused(ferry_send(comm_, nullptr, 0), "null"));
  EXPECT_TRUE(refused(ferry_peek(comm_, nullptr, 0), "null"));
  EXPECT_TRUE(refused(ferry_receive(comm_, nullptr, nullptr, 0), "null"));
  EXPECT_TRUE(ok(ferry_send(comm_, &view, comm_.next())));
  EXPECT_TRUE(refused(ferry_receive(comm_, &view, &empty, comm_.previous()), "null"));
  EXPECT_TRUE(ok(ferry_receive(comm_, &view, nullptr, comm_.previous())));
  EXPECT_TRUE(refused(ferry_receive_list(comm_, nullptr, kByte, 0), "null"));
  EXPECT_TRUE(refused(ferry_distribute(comm_, nullptr), "null"));
  EXPECT_TRUE(refused(ferry_collect(comm_, nullptr, nullptr), "null"));
  EXPECT_TRUE(refused(ferry_distribute_ranges(comm_, in(), nullptr, kByte), "null"));
  EXPECT_TRUE(refused(ferry_all_gather_any(comm_, in(), 1, nullptr, kByte), "null"));
  EXPECT_TRUE(refused(ferry_comm_world(0, nullptr), "null"));
  EXPECT_TRUE(refused(ferry_comm_lane(comm_, nullptr), "null"));
  EXPECT_TRUE(refused(ferry_comm_lend_tags(comm_, nullptr), "null"));
}

TEST_F(Arguments, OneBadViewSendsNothingToAnyRank) {
  if (comm_.size() > 1) {
    std::vector<ferry_view> views(comm_.size(), {in(), kInt64, FERRY_SEQUENCE, 2, 1, 0});
    views[comm_.previous()].rows = -1;
    EXPECT_TRUE(refused(ferry_distribute(comm_, views.data())));
  }
}

TEST_F(Arguments, AHandleThatCannotBeMade) {
  ferry_comm* handle = nullptr;
  EXPECT_TRUE(refused(ferry_comm_wrap(3 - FERRY_MPI_FAMILY, MPI_COMM_WORLD, 0, &handle), "MPICH"));
  EXPECT_TRUE(refused(ferry_comm_wrap(FERRY_MPI_FAMILY, MPI_COMM_NULL, 0, &handle), "NULL"));
  EXPECT_TRUE(refused(ferry_comm_world(1U << 30U, &handle), "option"));
  EXPECT_EQ(handle, nullptr);
}

TEST_F(Arguments, FramedMessagesNeedTagsWithinMpisLimit) {
  MPI_Comm raw = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &raw);
  const Comm bare = Comm::wrap(raw, FERRY_OWNED);
  EXPECT_TRUE(fails(send_value(bare, 1, bare.next()), FERRY_ERR_STATE, {"FERRY_PRIVATE"}));

  int* limit = nullptr;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&limit), &found);
  const std::vector<int> tags(bare.size(),
                              *limit < std::numeric_limits<int>::max() ? *limit + 1 : -1);
  EXPECT_TRUE(refused(ferry_comm_lend_tags(bare, tags.data()), "MPI_TAG_UB"));
}

}  // namespace
}  // namespace model
