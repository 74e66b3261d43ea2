// Conversions between Arcane's types and Ferry's C ABI.
#ifndef FERRY_COMPAT_ARCANE_CONVERT_IPP
#define FERRY_COMPAT_ARCANE_CONVERT_IPP

#include <ferry.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>

#include "arccore/base/FatalErrorException.h"
#include "arccore/base/NotImplementedException.h"
#include "arccore/base/String.h"
#include "arccore/base/TraceInfo.h"
#include "arccore/message_passing_mpi/internal/MpiAdapter.h"

namespace Arcane::MessagePassing::Mpi::OnFerry {

inline void check(ferry_status status) {
  if (status != FERRY_OK) {
    ARCCORE_FATAL("Ferry: {0}", String(ferry_last_error()));
  }
}

/// A count for a user's profiler, whose interface has `int`.
inline int narrow(Int64 count) {
  if (count < 0 || count > std::numeric_limits<int>::max()) {
    ARCCORE_FATAL("The count {0} is negative or does not fit an int", count);
  }
  return static_cast<int>(count);
}

/// Arcane's special ranks are not MPI's, whose values also differ from one MPI to the next.
inline int destination_of(Int32 rank) {
  if (rank == A_PROC_NULL_RANK) {
    return MPI_PROC_NULL;
  }
  if (rank < 0) {
    ARCCORE_FATAL("Rank {0} cannot be the destination of a message", rank);
  }
  return rank;
}

inline int source_of(Int32 rank, bool null_is_any) {
  if (rank == A_PROC_NULL_RANK) {
    ARCCORE_THROW(NotImplementedException, "Receiving or probing from A_PROC_NULL_RANK");
  }
  if (rank == A_NULL_RANK && !null_is_any) {
    ARCCORE_FATAL("A_NULL_RANK is not allowed as a source; A_ANY_SOURCE_RANK means any source");
  }
  return rank == A_NULL_RANK || rank == A_ANY_SOURCE_RANK ? MPI_ANY_SOURCE : rank;
}

inline MPI_Request handle_of(const Request& request) {
  return request.isValid() ? static_cast<MPI_Request>(request) : MPI_REQUEST_NULL;
}

/// Ferry spells "in place" as the address of the own block, `offset` elements into `whole`.
template <class Pointer>
Pointer own_block(Pointer block, const void* whole, Int64 offset, MPI_Datatype datatype) {
  if (block != MPI_IN_PLACE) {
    return block;
  }
  MPI_Aint lower_bound = 0;
  MPI_Aint extent = 0;
  MPI_Type_get_extent(datatype, &lower_bound, &extent);
  return const_cast<char*>(static_cast<const char*>(whole)) + offset * extent;
}

/// An array for the length of one call. Short ones stay on the stack.
template <class T>
class Scratch {
 public:
  explicit Scratch(int size)
      : heap_(size > kInline ? std::make_unique<T[]>(static_cast<std::size_t>(size)) : nullptr) {}

  T* data() { return heap_ ? heap_.get() : stack_.data(); }
  T& operator[](int index) { return data()[index]; }

 private:
  static constexpr int kInline = 32;
  std::array<T, kInline> stack_;
  std::unique_ptr<T[]> heap_;
};

/// Counts and offsets in 64 bits. Where MPI would ignore them, they are not read.
class Blocks {
 public:
  Blocks(const int* counts, const int* offsets, int ranks, bool significant = true)
      : ranks_(significant && counts != nullptr && offsets != nullptr ? ranks : 0),
        values_(2 * ranks_) {
    for (int rank = 0; rank < ranks_; ++rank) {
      values_[rank] = counts[rank];
      values_[ranks_ + rank] = offsets[rank];
    }
  }

  const std::int64_t* counts() { return ranks_ > 0 ? values_.data() : nullptr; }
  const std::int64_t* offsets() { return ranks_ > 0 ? values_.data() + ranks_ : nullptr; }
  std::int64_t count(int rank) { return ranks_ > 0 ? values_[rank] : 0; }
  std::int64_t offset(int rank) { return ranks_ > 0 ? values_[ranks_ + rank] : 0; }

 private:
  int ranks_;
  Scratch<std::int64_t> values_;
};

}  // namespace Arcane::MessagePassing::Mpi::OnFerry

#endif
