// This folder stands in for the BELFEM headers that the shim needs.
#pragma once
#include <climits>
#include <cstdint>
#include <string>

namespace belfem {
using proc_t = int;
using real = double;
using string = std::string;
#ifdef BELFEM_INT64
using int_t = std::int64_t;
using index_t = std::uint64_t;
#else
using int_t = std::int32_t;
using index_t = std::uint32_t;
#endif
constexpr proc_t gNoOwner = INT_MAX;
}  // namespace belfem
