// The counters as the C ABI gives them. Each test looks at differences, so order does not matter.
#include <ferry.h>
#include <ferry/detail/convert.hpp>

#include <gtest/gtest.h>

#include <chrono>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <vector>

namespace {

using ferry::detail::builtin_op;
using ferry::detail::sequence_view;
using ferry::detail::type_of;

ferry_counters read(const char* operation) {
  ferry_counters counters{};
  EXPECT_EQ(ferry_counters_read(operation, &counters), FERRY_OK) << ferry_last_error();
  return counters;
}

/// What `calls` adds to the counters of `operation`.
template <class Calls>
ferry_counters counted(const char* operation, Calls calls) {
  const ferry_counters before = read(operation);
  calls();
  ferry_counters added = read(operation);
  for (const auto field :
       {&ferry_counters::calls, &ferry_counters::bytes, &ferry_counters::messages,
        &ferry_counters::steps, &ferry_counters::lane_bytes, &ferry_counters::mpi_bytes,
        &ferry_counters::nanoseconds, &ferry_counters::waiting_nanoseconds}) {
    added.*field -= before.*field;
  }
  return added;
}

class Counters : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(ferry_comm_world(FERRY_PRIVATE, &comm), FERRY_OK) << ferry_last_error();
    ASSERT_EQ(ferry_comm_set_up(comm), FERRY_OK);
    ASSERT_EQ(ferry_comm_lane(comm, &lane), FERRY_OK);
    rank = ferry_comm_rank(comm);
  }

  void TearDown() override { ferry_comm_release(comm); }

  void sum(std::vector<double>& values) const {
    const auto count = static_cast<std::int64_t>(values.size());
    EXPECT_EQ(ferry_all_reduce(comm, values.data(), values.data(), count, type_of<double>(),
                               builtin_op(FERRY_SUM)),
              FERRY_OK);
  }

  ferry_comm* comm = nullptr;
  ferry_lane_info lane{};
  int rank = 0;
};

TEST_F(Counters, CallsAndBytesStayExactOverThousandsOfCalls) {
  std::vector<double> values(3);
  const ferry_counters added = counted("all_reduce", [&] {
    for (int call = 0; call < 2500; ++call) {
      sum(values);
    }
  });
  EXPECT_EQ(added.calls, 2500U);
  EXPECT_EQ(added.bytes, 2500U * 24);
  EXPECT_EQ(added.steps >= 2500, lane.collectives);
  EXPECT_EQ(added.lane_bytes > 0, lane.collectives);
  EXPECT_EQ(added.mpi_bytes > 0, !lane.collectives);
  EXPECT_GE(added.nanoseconds, added.waiting_nanoseconds);
}

TEST_F(Counters, MessageCountsForItsPairAndRoute) {
  for (const std::size_t length : {10, 300000}) {
    std::vector<int> values(length);
    ferry_view view = sequence_view(values.data(), length);
    const std::uint64_t bytes = length * sizeof(int);
    if (rank == 0) {
      ferry_traffic before{};
      ferry_traffic after{};
      EXPECT_EQ(ferry_traffic_read(1, &before), FERRY_OK);
      const ferry_counters added = counted("send", [&] { ferry_send(comm, &view, 1); });
      EXPECT_EQ(ferry_traffic_read(1, &after), FERRY_OK);
      EXPECT_EQ(added.bytes, bytes);
      EXPECT_EQ(lane.neighbours > 0 ? added.lane_bytes : added.mpi_bytes, bytes);
      EXPECT_EQ(after.bytes - before.bytes, bytes);
      EXPECT_EQ(after.messages - before.messages, 1U);
    } else if (rank == 1) {
      const ferry_counters added =
          counted("receive", [&] { ferry_receive(comm, &view, nullptr, 0); });
      EXPECT_EQ(added.bytes, bytes);
      EXPECT_EQ(added.lane_bytes + added.mpi_bytes, 0U);
    }
  }
}

TEST_F(Counters, ReceiveBeforeItsMessageCountsAsWaiting) {
  int value = 0;
  ferry_view view = sequence_view(&value, 1);
  if (rank == 0) {
    MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    ferry_send(comm, &view, 1);
  } else if (rank == 1) {
    const ferry_counters added = counted("receive", [&] {
      MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
      ferry_receive(comm, &view, nullptr, 0);
    });
    EXPECT_GT(added.waiting_nanoseconds, added.nanoseconds / 2);
  }
}

TEST_F(Counters, CallsOfEndedThreadsAreKept) {
  std::vector<double> values(1);
  const ferry_counters added = counted(nullptr, [&] {
    for (int thread = 0; thread < 5; ++thread) {
      std::thread([&] { sum(values); }).join();
    }
  });
  EXPECT_EQ(added.calls, 5U);
}

TEST_F(Counters, EveryListedOperationCanBeReadAndTheyAddUp) {
  std::set<std::string> names;
  std::uint64_t calls = 0;
  std::size_t index = 0;
  for (; ferry_operation_name(index) != nullptr; ++index) {
    names.insert(ferry_operation_name(index));
    calls += read(ferry_operation_name(index)).calls;
  }
  EXPECT_EQ(names.size(), index);
  EXPECT_EQ(names.count("set_up"), 1U);
  EXPECT_EQ(calls, read(nullptr).calls);
}

TEST_F(Counters, BadArgumentsAreNamed) {
  ferry_counters counters{};
  ferry_traffic traffic{};
  EXPECT_EQ(ferry_counters_read("allreduce", &counters), FERRY_ERR_ARGUMENT);
  EXPECT_NE(std::string(ferry_last_error()).find("\"allreduce\""), std::string::npos);
  EXPECT_EQ(ferry_counters_read("send", nullptr), FERRY_ERR_ARGUMENT);
  EXPECT_EQ(ferry_traffic_read(-1, &traffic), FERRY_ERR_ARGUMENT);
}

TEST(CountersOff, ReadingNamesTheSetting) {
  ferry_counters counters{};
  EXPECT_EQ(ferry_counters_read(nullptr, &counters), FERRY_ERR_STATE);
  EXPECT_NE(std::string(ferry_last_error()).find("FERRY_STATS"), std::string::npos);
}

}  // namespace
