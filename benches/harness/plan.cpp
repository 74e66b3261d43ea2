#include "harness/plan.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>
#include <string>

namespace bench {
namespace {

/// The most that all ranks' input buffers hold together.
constexpr std::size_t kMemoryBudget = 1024 * kMiB;
/// Boost.MPI serializes, which takes too long beyond this.
constexpr std::size_t kLargestForBoost = 16 * kMiB;

/// One size to run: `from` itself, or one drawn between `from` and `to`.
struct Slot {
  std::size_t from;
  std::size_t to = 0;
  bool fresh = false;
};

std::vector<Slot> slots_of(const Options& options) {
  if (!options.sizes.empty()) {
    std::vector<Slot> slots;
    slots.reserve(options.sizes.size());
    for (const std::size_t size : options.sizes) {
      slots.push_back({size, 0, options.fresh});
    }
    return slots;
  }
  if (options.quick) {
    return {{8},
            {16, 8 * kKiB},
            {512},
            {32 * kKiB},
            {2 * kMiB},
            {8 * kKiB, kMiB},
            {kMiB, 4 * kMiB, true}};
  }
  // glibc maps new pages for every allocation above 32 MiB, and recycles smaller ones.
  return {{8},
          {9, 256},
          {64},
          {512},
          {256, 8 * kKiB},
          {4 * kKiB},
          {32 * kKiB},
          {8 * kKiB, 256 * kKiB},
          {256 * kKiB},
          {2 * kMiB},
          {256 * kKiB, 16 * kMiB},
          {16 * kMiB},
          {256 * kMiB},
          {16 * kKiB, kMiB, true},
          {33 * kMiB, 40 * kMiB, true}};
}

std::size_t draw_size(const Slot& slot, std::uint64_t word) {
  const double fraction = std::ldexp(static_cast<double>(word), -64);
  const auto from = static_cast<double>(slot.from);
  return static_cast<std::size_t>(from * std::pow(static_cast<double>(slot.to) / from, fraction));
}

const Element& element_named(const std::string& name) {
  for (const Element& element : elements()) {
    if (element.name == name) {
      return element;
    }
  }
  throw std::invalid_argument("--element: no element type is named '" + name + "'");
}

std::array<Step, kSides> steps_of(const Case& one, const Options& options) {
  const Operation& operation = *one.operation;
  if (options.noise) {
    return {operation.mpi, operation.mpi, nullptr, nullptr};
  }
  const auto wanted = [&](const char* name, bool possible, Step step) {
    const auto& names = options.interfaces;
    return possible && std::find(names.begin(), names.end(), name) != names.end() ? step : nullptr;
  };
  const bool doubles = one.element == &elements().front();
  return {operation.mpi, wanted("c", true, operation.c), wanted("cpp", doubles, operation.cpp),
          wanted("boost", doubles && one.bytes() <= kLargestForBoost, boost_step(operation.name))};
}

bool fits(const Case& one, const Options& options, std::size_t ranks) {
  const Range& range = one.operation->range;
  const std::size_t blocks = range.block_per_rank ? ranks * ranks : ranks;
  return one.bytes() >= options.min_size &&
         one.bytes() <= std::min({range.largest, options.max_size, kMemoryBudget / blocks}) &&
         (range.has_fresh_output || !one.fresh) &&
         (range.any_element || one.element == &elements().front());
}

std::vector<Case> candidates_of(const Operation& operation, const Options& options) {
  if (operation.range.largest == 0) {
    return {Case{&operation, &elements().front(), 0, false, false, {}}};
  }
  std::vector<Case> cases;
  std::uint64_t word = noise(options.seed, std::hash<std::string_view>()(operation.name));
  for (const Slot& slot : slots_of(options)) {
    word = noise(word, 0);
    const bool drawn = slot.to != 0;
    const Element* element = &element_named(options.element);
    if (drawn && !slot.fresh && operation.range.any_element) {
      element = &elements()[word % elements().size()];
    }
    const std::size_t bytes = drawn ? draw_size(slot, word) : slot.from;
    if (bytes <= operation.range.largest) {
      const auto count = static_cast<int>(std::max<std::size_t>(1, bytes / element->type.size));
      cases.push_back({&operation, element, drawn ? count | 1 : count, slot.fresh, drawn, {}});
    }
  }
  return cases;
}

}  // namespace

std::string_view name_of(Group group) {
  constexpr std::array<std::string_view, 6> kNames{"framed", "collective", "plain",
                                                   "halo",   "sparse",     "redistribute"};
  return kNames.at(static_cast<std::size_t>(group));
}

const Operations& all_operations() {
  static const Operations all = [] {
    Operations joined;
    for (const Operations& some :
         {framed_operations(), fan_operations(), collective_operations(),
          unsized_collective_operations(), value_operations(), plain_operations(),
          neighbour_operations(), redistribute_operations()}) {
      joined.insert(joined.end(), some.begin(), some.end());
    }
    return joined;
  }();
  return all;
}

bool is_selected(const Operation& operation, const Options& options) {
  const auto matches = [&](const std::string& pattern) {
    return pattern == "=" + std::string(operation.name) || pattern == name_of(operation.group) ||
           operation.name.find(pattern) != std::string_view::npos;
  };
  return options.only.empty() || std::any_of(options.only.begin(), options.only.end(), matches);
}

std::vector<Case> plan_cases(const Options& options, int ranks) {
  std::vector<Case> cases;
  for (const Operation& operation : all_operations()) {
    if (!is_selected(operation, options)) {
      continue;
    }
    for (Case& one : candidates_of(operation, options)) {
      one.steps = steps_of(one, options);
      if (fits(one, options, ranks) && (one.steps[kC] != nullptr || one.steps[kCpp] != nullptr)) {
        cases.push_back(one);
      }
    }
  }
  if (cases.empty()) {
    throw std::invalid_argument("no case of c or cpp matches these options; see --list");
  }
  return cases;
}

}  // namespace bench
