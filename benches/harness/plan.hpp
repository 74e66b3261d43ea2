// Which cases a run holds. Every rank draws the same plan.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "harness/operation.hpp"
#include "harness/options.hpp"

namespace bench {

enum Side : std::uint8_t { kMpi, kC, kCpp, kBoost, kSides };

struct Case {
  const Operation* operation;
  const Element* element;
  int count;
  bool fresh;
  bool drawn;                      // The size comes from the seed.
  std::array<Step, kSides> steps;  // Null for a side that does not run.

  /// Seconds a call, for each round so far.
  std::array<std::vector<double>, kSides> seconds{};
  bool differs = false;

  [[nodiscard]] std::size_t bytes() const {
    return static_cast<std::size_t>(count) * element->type.size;
  }
};

const Operations& all_operations();

bool is_selected(const Operation& operation, const Options& options);

/// Throws std::invalid_argument if the options leave no case.
std::vector<Case> plan_cases(const Options& options, int ranks);

}  // namespace bench
