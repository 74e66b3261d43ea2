#ifndef FERRY_TESTS_PLAIN_FIXTURE_HPP
#define FERRY_TESTS_PLAIN_FIXTURE_HPP

#include <ferry.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <ferry/detail/convert.hpp>
#include <numeric>
#include <string>
#include <vector>

#include "support/world.hpp"

namespace fixture {

using Ints = std::vector<int>;
using Counts = std::vector<std::int64_t>;
using ferry::detail::builtin_op;
using ferry::detail::type_of;

constexpr ferry_type kInt = type_of<int>();

inline testing::AssertionResult gave(ferry_status status, ferry_status wanted,
                                     const std::string& part) {
  const std::string text = status == FERRY_OK ? "" : ferry_last_error();
  if (status == wanted && text.find(part) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << status << ": " << text;
}

#define EXPECT_OK(call) EXPECT_TRUE(fixture::gave(call, FERRY_OK, ""))
#define EXPECT_ERROR(call, status, part) EXPECT_TRUE(fixture::gave(call, status, part))
#define EXPECT_BAD_ARGUMENT(call, part) EXPECT_ERROR(call, FERRY_ERR_ARGUMENT, part)

inline Ints counting(std::int64_t count, int first) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// A datatype of one `int` followed by a gap of the same size.
class Spaced {
 public:
  Spaced() {
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &datatype_);
    MPI_Type_commit(&datatype_);
  }
  Spaced(const Spaced&) = delete;
  Spaced& operator=(const Spaced&) = delete;
  ~Spaced() { MPI_Type_free(&datatype_); }
  ferry_type type() const { return ferry_mpi_type(datatype_); }

 private:
  MPI_Datatype datatype_ = MPI_DATATYPE_NULL;
};

/// A handle on MPI_COMM_WORLD, whose ranks form a ring.
class PlainTest : public testing::Test {
 public:
  void SetUp() override { EXPECT_OK(ferry_comm_world(0, &comm)); }
  void TearDown() override {
    MPI_Barrier(MPI_COMM_WORLD);
    ferry_comm_release(comm);
  }

  MPI_Request start_send(const int& value, int to, int tag, bool synchronous = false) const {
    MPI_Request started = MPI_REQUEST_NULL;
    EXPECT_OK(ferry_plain_start_send(comm, &value, 1, kInt, to, tag, synchronous, &started));
    return started;
  }

  MPI_Request start_receive(int& value, int from, int tag) const {
    MPI_Request started = MPI_REQUEST_NULL;
    EXPECT_OK(ferry_plain_start_receive(comm, &value, 1, kInt, from, tag, &started));
    return started;
  }

  /// Waits for the operation that has just been started into `request`.
  void finish(ferry_status started) {
    EXPECT_OK(started);
    EXPECT_OK(ferry_wait(comm, &request, nullptr));
  }

  const int rank = support::world_rank();
  const int size = support::world_size();
  const int next = (rank + 1) % size;
  const int previous = (rank + size - 1) % size;
  ferry_comm* comm = nullptr;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status{};
};

}  // namespace fixture

#endif
