// An operation is one job, written once for each side.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "harness/job.hpp"

namespace bench {

enum class Group : std::uint8_t { kFramed, kCollective, kPlain, kHalo, kSparse, kRedistribute };

std::string_view name_of(Group group);

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;

/// The data that an operation takes.
struct Range {
  std::size_t largest;  // Bytes in a block; 0 if the operation has no data.
  bool any_element;     // Otherwise only `double`.
  bool block_per_rank;  // Memory grows with the number of ranks.
  bool has_fresh_output;
};

constexpr Range kNoData{0, false, false, false};
constexpr Range kOneValue{sizeof(double), false, false, false};
constexpr Range kBuffer{256 * kMiB, true, false, true};
constexpr Range kBufferPerRank{256 * kMiB, true, true, true};
constexpr Range kVector{256 * kMiB, false, false, true};
constexpr Range kVectorPerRank{64 * kMiB, false, true, true};

using Step = void (*)(Job& job);

struct Operation {
  std::string_view name;
  Group group;
  Range range;
  Step prepare;  // Not timed.
  Step mpi;
  Step c;
  Step cpp = nullptr;  // Runs only on `double`.
};

using Operations = std::vector<Operation>;

Operations framed_operations();
Operations fan_operations();
Operations collective_operations();
Operations unsized_collective_operations();
Operations value_operations();
Operations plain_operations();
Operations neighbour_operations();
Operations redistribute_operations();

/// Boost.MPI's code for an operation on `double`, or null.
Step boost_step(std::string_view operation);

}  // namespace bench
