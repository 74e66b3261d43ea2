// Part of belfem.hpp: the transfers of a BELFEM built without MPI. They need no Ferry and no mpi.h.
#ifndef FERRY_COMPAT_BELFEM_SERIAL_HPP
#define FERRY_COMPAT_BELFEM_SERIAL_HPP

#include <algorithm>
#include <cstdint>

#include "assert.hpp"

namespace belfem::on_ferry {

inline constexpr auto nothing = [](const auto&... /*arguments*/) {};

inline constexpr auto send_scalar = nothing;
inline constexpr auto send_array = nothing;
inline constexpr auto send_container = nothing;
inline constexpr auto receive_scalar = nothing;
inline constexpr auto receive_array = nothing;
inline constexpr auto receive_sequence = nothing;
inline constexpr auto receive_container = nothing;
inline constexpr auto broadcast_array = nothing;
inline constexpr auto broadcast_container = nothing;
inline constexpr auto share = nothing;
inline constexpr auto distribute = nothing;
inline constexpr auto distribute_ranges = nothing;
inline constexpr auto collect_scalars = nothing;
inline constexpr auto collect_vectors = nothing;
inline constexpr auto collect_containers = nothing;
inline constexpr auto collect_ranges = nothing;

inline constexpr auto copy = [](const auto* in, auto* out, std::int64_t count) {
  BELFEM_ERROR(count >= 0, "allreduce: the count %lld is negative", static_cast<long long>(count));
  if (in != out) {
    std::copy_n(in, count, out);
  }
};

inline constexpr auto maximum = copy;
inline constexpr auto minimum = copy;

}  // namespace belfem::on_ferry

#endif
