#include <array>
#include <cstdlib>

#include "fixture.hpp"

namespace {

using namespace fixture;

/// Receives from the own rank with tags 0, 1 and 2, which end when the test says so.
class Requests : public PlainTest {
 public:
  void SetUp() override {
    PlainTest::SetUp();
    EXPECT_OK(ferry_requests_check(comm, true, nullptr));
    for (int tag = 0; tag < 3; ++tag) {
      requests[tag] = start_receive(got[tag], rank, tag);
    }
  }
  void TearDown() override {
    EXPECT_OK(ferry_requests_leaked(comm, nullptr));
    PlainTest::TearDown();
  }

  void deliver(std::initializer_list<int> tags) const {
    for (const int tag : tags) {
      const int value = 10 + tag;
      MPI_Ssend(&value, 1, MPI_INT, rank, tag, MPI_COMM_WORLD);
    }
  }

  void finish_all() {
    deliver({0, 1, 2});
    EXPECT_OK(ferry_wait_all(comm, requests.data(), 3, statuses.data()));
    EXPECT_EQ(got, (std::array{10, 11, 12}));
  }

  std::int64_t pending() const {
    std::int64_t count = -1;
    ferry_requests_leaked(comm, &count);
    return count;
  }

  std::array<int, 3> got{};
  std::array<MPI_Request, 3> requests{};
  std::array<MPI_Status, 3> statuses{};
  bool done = true;
};

TEST_F(Requests, AllEndTogetherOrNotAtAll) {
  EXPECT_OK(ferry_test_all(comm, requests.data(), 3, &done, nullptr));
  EXPECT_FALSE(done);
  EXPECT_EQ(pending(), 3);
  finish_all();
  EXPECT_EQ(statuses[2].MPI_TAG, 2);
  EXPECT_EQ(requests[1], MPI_REQUEST_NULL);
  EXPECT_OK(ferry_test_all(comm, requests.data(), 3, &done, MPI_STATUSES_IGNORE));
  EXPECT_TRUE(done);
  EXPECT_OK(ferry_wait_all(nullptr, nullptr, 0, nullptr));
}

TEST_F(Requests, AnyEndsOneAtATime) {
  int index = 0;
  EXPECT_OK(ferry_test_any(comm, requests.data(), 3, &index, &done, nullptr));
  EXPECT_FALSE(done);
  EXPECT_EQ(index, MPI_UNDEFINED);
  for (const int tag : {2, 0, 1}) {
    deliver({tag});
    EXPECT_OK(tag == 0 ? ferry_test_any(comm, requests.data(), 3, &index, &done, &status)
                       : ferry_wait_any(comm, requests.data(), 3, &index, &status));
    EXPECT_EQ(index, tag);
    EXPECT_EQ(status.MPI_TAG, tag);
  }
  EXPECT_TRUE(done);
  for (const int count : {3, 0}) {
    EXPECT_OK(ferry_wait_any(comm, count > 0 ? requests.data() : nullptr, count, &index, nullptr));
    EXPECT_EQ(index, MPI_UNDEFINED);
  }
}

TEST_F(Requests, SomeComeInIndexOrder) {
  int finished = -1;
  std::array<int, 3> indices{};
  EXPECT_OK(ferry_test_some(comm, requests.data(), 3, &finished, indices.data(), nullptr));
  EXPECT_EQ(finished, 0);
  deliver({2, 0});
  EXPECT_OK(ferry_wait_some(comm, requests.data(), 3, &finished, indices.data(), statuses.data()));
  EXPECT_EQ((Ints{finished, indices[0], indices[1], statuses[1].MPI_TAG}), (Ints{2, 0, 2, 2}));
  EXPECT_EQ(pending(), 1);
  deliver({1});
  EXPECT_OK(ferry_test_some(comm, requests.data(), 3, &finished, indices.data(), nullptr));
  EXPECT_EQ((Ints{finished, indices[0]}), (Ints{1, 1}));
  EXPECT_OK(ferry_wait_some(comm, requests.data(), 3, &finished, indices.data(), nullptr));
  EXPECT_EQ(finished, 0);
  EXPECT_OK(ferry_wait_some(comm, nullptr, 0, &finished, nullptr, nullptr));
}

TEST_F(Requests, CancelAndFree) {
  int unused = 0;
  request = start_receive(unused, rank, 7);
  EXPECT_OK(ferry_request_peek(request, &done));
  EXPECT_FALSE(done);
  EXPECT_OK(ferry_request_cancel(comm, request));
  EXPECT_OK(ferry_wait(comm, &request, &status));
  int cancelled = 0;
  MPI_Test_cancelled(&status, &cancelled);
  EXPECT_TRUE(cancelled);

  request = start_send(size, rank, 8, true);
  EXPECT_OK(ferry_request_free(comm, &request));
  EXPECT_OK(ferry_plain_receive(comm, &unused, 1, kInt, rank, 8, nullptr));
  EXPECT_EQ(unused, size);
  EXPECT_ERROR(ferry_request_free(comm, &request), FERRY_ERR_REQUEST, "null");
  EXPECT_BAD_ARGUMENT(ferry_wait_all(comm, requests.data(), -1, nullptr), "-1");
  EXPECT_BAD_ARGUMENT(ferry_wait_all(comm, nullptr, 1, nullptr), "null");
  finish_all();
}

TEST_F(Requests, LeaksAreListedInOrderWithOperationPeerTagAndSize) {
  EXPECT_OK(ferry_requests_annotate(comm, requests[1], "from the {solver}"));
  const std::string from = "\n  receive from rank " + std::to_string(rank) + " with tag ";
  EXPECT_ERROR(ferry_requests_leaked(comm, nullptr), FERRY_ERR_REQUEST,
               ": 3" + from + "0, 4 bytes" + from + "1, 4 bytes; from the {solver}" + from + "2");
  finish_all();
}

TEST_F(Requests, UnknownAndRepeatedOnesAreRefusedBeforeMpiSeesThem) {
  std::array twice{requests[0], requests[1], requests[0]};
  EXPECT_ERROR(ferry_wait_all(comm, twice.data(), 3, nullptr), FERRY_ERR_REQUEST,
               "duplicate request: it is at both index 0 and 2");
  EXPECT_EQ(pending(), 3);
  MPI_Request stale = requests[1];
  finish_all();
  EXPECT_ERROR(ferry_wait(comm, &stale, nullptr), FERRY_ERR_REQUEST, "unknown");
  EXPECT_ERROR(ferry_request_free(comm, &stale), FERRY_ERR_REQUEST, "unknown");
  EXPECT_ERROR(ferry_requests_remove(comm, stale), FERRY_ERR_REQUEST, "unknown");
}

TEST_F(Requests, RawOnesCanBeAddedAndRemoved) {
  int value = 0;
  MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, &request);
  const auto add = [&](MPI_Request raw) {
    return ferry_requests_add(comm, raw, false, MPI_ANY_SOURCE, 5, 1, kInt);
  };
  EXPECT_OK(add(request));
  EXPECT_ERROR(ferry_requests_leaked(comm, nullptr), FERRY_ERR_REQUEST, "from any rank with tag 5");
  EXPECT_ERROR(add(request), FERRY_ERR_REQUEST, "duplicate");
  EXPECT_ERROR(add(MPI_REQUEST_NULL), FERRY_ERR_REQUEST, "null");
  deliver({5});
  EXPECT_OK(ferry_requests_remove(comm, request));
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  finish_all();
}

TEST_F(Requests, AHandlerIsToldOnceAndMayLetTheCallGoOn) {
  std::string told;
  const auto report = [](void* all, const char* text) {
    *static_cast<std::string*>(all) += std::string(text).substr(0, 8);
    return true;
  };
  const ferry_request_handler handler{report, &told};
  EXPECT_OK(ferry_requests_check(comm, true, &handler));
  int value = 0;
  MPI_Irecv(&value, 1, MPI_INT, rank, 5, MPI_COMM_WORLD, &request);
  EXPECT_OK(ferry_test(comm, &request, &done, nullptr));
  deliver({5});
  std::array twice{request, request};
  EXPECT_OK(ferry_wait_all(comm, twice.data(), 2, nullptr));
  EXPECT_EQ(value, 15);
  EXPECT_EQ(told, "unknown duplicat");
  finish_all();
}

TEST_F(Requests, OperationsThatEndAtOnceRaiseNoAlarm) {
  ferry_comm* alone = nullptr;
  EXPECT_OK(ferry_comm_wrap(FERRY_MPI_FAMILY, MPI_COMM_SELF, 0, &alone));
  const ferry_request_handler handler{[](void*, const char* text) {
                                        ADD_FAILURE() << text;
                                        return true;
                                      },
                                      nullptr};
  EXPECT_OK(ferry_requests_check(alone, true, &handler));
  std::array<MPI_Request, 12> quick{};
  for (std::size_t i = 0; i < quick.size(); i += 4) {
    EXPECT_OK(ferry_start_barrier(alone, &quick[i]));
    EXPECT_OK(ferry_start_broadcast(alone, nullptr, 0, kInt, 0, &quick[i + 1]));
    EXPECT_OK(
        ferry_plain_start_send(alone, &rank, 1, kInt, MPI_PROC_NULL, 0, false, &quick[i + 2]));
    EXPECT_OK(ferry_plain_start_receive(alone, nullptr, 0, kInt, MPI_PROC_NULL, 0, &quick[i + 3]));
  }
  EXPECT_OK(ferry_wait_all(alone, quick.data(), 12, nullptr));
  EXPECT_OK(ferry_requests_leaked(alone, nullptr));
  ferry_comm_release(alone);
  finish_all();
}

TEST_F(Requests, WithChecksOffRawOnesMixIn) {
  EXPECT_OK(ferry_requests_check(comm, false, nullptr));
  MPI_Irecv(got.data(), 1, MPI_INT, rank, 5, MPI_COMM_WORLD, &request);
  deliver({5});
  finish(FERRY_OK);
  EXPECT_EQ(got[0], 15);
  finish_all();
}

using AtExit = PlainTest;

// Registered as a run that must print the leak. Only a failing run's output is checked.
TEST_F(AtExit, AHandleThatIsNeverReleasedStillReports) {
  static ferry_comm* kept = nullptr;
  EXPECT_OK(ferry_comm_world(0, &kept));
  EXPECT_OK(ferry_requests_check(kept, true, nullptr));
  int got = 0;
  EXPECT_OK(ferry_plain_start_send(kept, &rank, 1, kInt, rank, 9, true, &request));
  EXPECT_OK(ferry_plain_receive(kept, &got, 1, kInt, rank, 9, nullptr));
  std::atexit([] { std::_Exit(1); });
}

}  // namespace
