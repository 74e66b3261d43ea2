// What one call gave one rank, and how that is held against the model.
#ifndef FERRY_TESTS_MODEL_OUTCOME_HPP
#define FERRY_TESTS_MODEL_OUTCOME_HPP

#include <ferry.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "values.hpp"

namespace model {

/// Empty where the ranks disagree, so that no result can be right.
using Expected = std::optional<Blocks>;

struct Outcome {
  ferry_status status = FERRY_OK;
  Blocks received;
  bool wrote_elsewhere = false;
};

/// Empty if the call gave the right result or an error.
inline std::string silent_fault(const Outcome& outcome, const Expected& expected) {
  if (outcome.wrote_elsewhere) {
    return "wrote outside its output";
  }
  if (outcome.status != FERRY_OK) {
    return "";
  }
  if (!expected) {
    return "succeeded although the ranks disagree";
  }
  if (outcome.received.size() != expected->size()) {
    return "gave " + std::to_string(outcome.received.size()) + " blocks, not " +
           std::to_string(expected->size());
  }
  for (std::size_t block = 0; block < expected->size(); ++block) {
    const Bytes& got = outcome.received[block];
    const Bytes& want = (*expected)[block];
    if (got != want) {
      const auto wrong = std::mismatch(got.begin(), got.end(), want.begin(), want.end()).first;
      return "block " + std::to_string(block) + " (" + std::to_string(got.size()) + " of " +
             std::to_string(want.size()) + " bytes) is wrong at byte " +
             std::to_string(wrong - got.begin());
    }
  }
  return "";
}

/// Empty if the call gave the right result.
inline std::string fault(const Outcome& outcome, const Expected& expected) {
  return outcome.status == FERRY_OK ? silent_fault(outcome, expected)
                                    : std::string("failed: ") + ferry_last_error();
}

}  // namespace model

#endif
