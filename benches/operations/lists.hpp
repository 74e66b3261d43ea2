// A list of vectors in plain MPI: one packed message while it is small, else the lengths and then
// each vector by itself.
#pragma once

#include <algorithm>

#include "operations/common.hpp"

namespace bench {

constexpr int kListParts = 8;
constexpr std::size_t kLargestPackedList = 32 * kKiB / sizeof(double);
constexpr Range kList{16 * kMiB, false, false, true};

inline void one_list(Job& job) { job.use_parts(kListParts, std::max(1, job.count / kListParts)); }

/// Writes the number of parts, their lengths and, if they are small, their values to `job.packed`.
/// Returns whether it holds the values.
inline bool pack_list(Job& job) {
  std::size_t total = 0;
  job.packed.assign(1, static_cast<double>(job.parts.size()));
  for (const Values& part : job.parts) {
    job.packed.push_back(static_cast<double>(part.size()));
    total += part.size();
  }
  if (total > kLargestPackedList) {
    return false;
  }
  for (const Values& part : job.parts) {
    job.packed.insert(job.packed.end(), part.begin(), part.end());
  }
  return true;
}

/// The reverse, into `job.received_parts`.
inline bool unpack_list(Job& job) {
  job.received_parts.resize(static_cast<std::size_t>(job.packed[0]));
  const double* lengths = job.packed.data() + 1;
  const double* values = lengths + job.received_parts.size();
  const bool has_values = job.packed.size() > 1 + job.received_parts.size();
  for (Values& part : job.received_parts) {
    const auto count = static_cast<std::size_t>(*lengths++);
    if (has_values) {
      part.assign(values, values + count);
      values += count;
    } else {
      part.resize(count);
    }
  }
  return has_values;
}

}  // namespace bench
