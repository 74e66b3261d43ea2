// Predicates for EXPECT_TRUE that show Ferry's own words when they fail.
#ifndef FERRY_TESTS_MODEL_CHECKS_HPP
#define FERRY_TESTS_MODEL_CHECKS_HPP

#include <ferry.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "collective.hpp"
#include "comm.hpp"
#include "transfer.hpp"

namespace model {

inline testing::AssertionResult ok(ferry_status status) {
  return status == FERRY_OK
             ? testing::AssertionSuccess()
             : testing::AssertionFailure() << "status " << status << ": " << ferry_last_error();
}

/// The call failed with `wanted`, and its text holds each of `phrases`.
inline testing::AssertionResult fails(ferry_status status, ferry_status wanted,
                                      const std::vector<std::string>& phrases = {}) {
  const std::string text = status == FERRY_OK ? "" : ferry_last_error();
  if (status != wanted || text.empty()) {
    return testing::AssertionFailure() << "status " << status << ", not " << wanted << ": " << text;
  }
  for (const std::string& phrase : phrases) {
    if (text.find(phrase) == std::string::npos) {
      return testing::AssertionFailure() << "no \"" << phrase << "\" in: " << text;
    }
  }
  return testing::AssertionSuccess();
}

/// Runs a `Collective` or a `Transfer`, and compares what it gives with the serial model.
template <class Call>
testing::AssertionResult matches_model(const ferry_comm* comm, const Call& call) {
  const std::string found = fault_in(comm, call);
  return found.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << found;
}

inline std::string rank_name(int rank) { return "rank " + std::to_string(rank); }

/// Each rank sends to the next. Even ranks send first, so no send depends on being taken in.
inline void pass_on(const Comm& comm, const Message& message, std::int64_t send_padding = 0,
                    std::int64_t receive_padding = 0, bool by_sink = true) {
  const Transfer send{Verb::kSend, message, comm.next(), send_padding};
  const Transfer receive{Verb::kReceive, message, comm.previous(), receive_padding, by_sink};
  EXPECT_TRUE(matches_model(comm, comm.rank() % 2 == 0 ? send : receive));
  EXPECT_TRUE(matches_model(comm, comm.rank() % 2 == 0 ? receive : send));
}

inline Message bytes_message(std::int64_t bytes, std::uint64_t seed = 0) {
  return {FERRY_SEQUENCE, kByte, bytes, 1, seed + bytes};
}

/// A small, a medium and a large call of each kind.
inline void exercise(const Comm& comm) {
  for (const std::int64_t count : {3, 1500, 70001}) {
    pass_on(comm, {FERRY_SEQUENCE, kInt64, count * 8, 1, 1});
    pass_on(comm, {FERRY_MATRIX, kInt64, count, 5, 2}, 1, 2);
    pass_on(comm, {FERRY_LIST, kInt64, count, 1, 3}, 1);
    for (const Form& form : kForms) {
      EXPECT_TRUE(matches_model(comm, Collective{form, count, kInt64, FERRY_SUM, comm.last(), 4}));
    }
  }
}

}  // namespace model

#endif
