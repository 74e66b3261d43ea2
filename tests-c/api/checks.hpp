// What the tests of the C++ API share.
#ifndef FERRY_TESTS_API_CHECKS_HPP
#define FERRY_TESTS_API_CHECKS_HPP

#include <gtest/gtest.h>

#include <cstddef>
#include <ferry/ferry.hpp>
#include <string>
#include <vector>

namespace api {

struct Particle {
  int number;
  double mass;

  friend bool operator==(const Particle& a, const Particle& b) {
    return a.number == b.number && a.mass == b.mass;
  }
  friend Particle operator+(const Particle& a, const Particle& b) {
    return {a.number + b.number, a.mass + b.mass};
  }
};

using Ints = std::vector<int>;
using Strings = std::vector<std::string>;

class Api : public testing::Test {
 protected:
  /// One object for each rank.
  template <class Make>
  [[nodiscard]] auto for_each_rank(const Make& make) const {
    std::vector<decltype(make(0))> made;
    made.reserve(static_cast<std::size_t>(size));
    for (int other = 0; other < size; ++other) {
      made.push_back(make(other));
    }
    return made;
  }

  ferry::Comm comm;
  int rank = comm.rank();
  int size = comm.size();
  int last = size - 1;
  int next = (rank + 1) % size;
  int previous = (rank + last) % size;
};

template <class Call>
testing::AssertionResult fails(ferry_status status, const std::string& text, const Call& call) {
  try {
    call();
  } catch (const ferry::Error& error) {
    if (error.status() == status && std::string(error.what()).find(text) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "status " << error.status() << ": " << error.what();
  }
  return testing::AssertionFailure() << "no error";
}

/// Sends what `make(seed)` gives through every call that moves whole objects.
template <class Make>
void expect_travels(const ferry::Comm& comm, const Make& make) {
  using X = decltype(make(0));
  const int rank = comm.rank();
  const int size = comm.size();
  const int next = (rank + 1) % size;
  const int previous = (rank + size - 1) % size;
  const int root = size - 1;
  std::vector<X> each;
  std::vector<X> sent;
  std::vector<X> addressed_here;
  for (int other = 0; other < size; ++other) {
    each.push_back(make(other));
    sent.push_back(make(rank + 2 * other));
    addressed_here.push_back(make(other + 2 * rank));
  }

  comm.send(make(rank), next);
  EXPECT_TRUE(comm.receive<X>(previous) == make(previous));

  X shared = make(rank);
  comm.broadcast(shared, root);
  EXPECT_TRUE(shared == make(root));

  EXPECT_TRUE(comm.all_gather(make(rank)) == each);
  EXPECT_TRUE(comm.gather(make(rank), root) == (rank == root ? each : std::vector<X>()));
  EXPECT_TRUE(comm.scatter(rank == root ? each : std::vector<X>(), root) == make(rank));
  EXPECT_TRUE(comm.all_to_all(sent) == addressed_here);

  const auto arrived = comm.sparse_exchange(std::map<int, X>{{next, make(rank)}});
  EXPECT_TRUE(arrived.size() == 1 && arrived.at(previous) == make(previous));
}

}  // namespace api

#endif
