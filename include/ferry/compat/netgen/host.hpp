// The netgen headers that callers get through mpi_wrapper.hpp, and the uses of them that all
// three build modes share.
#ifndef FERRY_COMPAT_NETGEN_HOST_HPP
#define FERRY_COMPAT_NETGEN_HOST_HPP

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <string>
#include <utility>

// netgen has more than one table.hpp, so the folder must be named wherever it can be.
#if __has_include(<core/ng_mpi.hpp>)
#include <core/array.hpp>
#include <core/exception.hpp>
#include <core/ng_mpi.hpp>
#include <core/ngstream.hpp>
#include <core/profiler.hpp>
#include <core/table.hpp>
#else
#include <array.hpp>
#include <exception.hpp>
#include <ng_mpi.hpp>
#include <ngstream.hpp>
#include <profiler.hpp>
#include <table.hpp>
#endif

namespace ngcore::ferry_shim {

[[noreturn]] inline void throw_too_short(const char* what, std::size_t entries, std::size_t ranks) {
  throw Exception(std::string(what) + " needs an entry for each of " + std::to_string(ranks) +
                  " ranks, but has " + std::to_string(entries));
}

template <class Entries>
void require_entry_per_rank(const char* what, const Entries& entries, int ranks) {
  const auto have = static_cast<std::size_t>(entries.Size());
  const auto need = static_cast<std::size_t>(ranks);
  if (have < need) {
    throw_too_short(what, have, need);
  }
}

/// What `ExchangeTable` gives on a single rank.
template <class T>
DynamicTable<T> copy_of_first_row(DynamicTable<T>& table) {
  const FlatArray<T> row = table[0];
  Array<int> lengths(1);
  lengths[0] = static_cast<int>(row.Size());
  DynamicTable<T> copy(lengths, true);
  std::copy_n(row.Data(), row.Size(), copy[0].Data());
  return copy;
}

}  // namespace ngcore::ferry_shim

#endif
