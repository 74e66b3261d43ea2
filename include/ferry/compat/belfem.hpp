// BELFEM's commtools.hpp on Ferry. Its commtools.cpp includes belfem.ipp. See docs/belfem.md.
//
// Only broadcast, allreduce, comm_barrier and comm_drain_check are collective. The caller owns all
// data, and may reuse it when a call returns. Errors are raised through BELFEM_ERROR.
#ifndef FERRY_COMPAT_BELFEM_HPP
#define FERRY_COMPAT_BELFEM_HPP

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>

// BELFEM's callers inherit these, in this order.
// clang-format off
#include "typedefs.hpp"
#include "assert.hpp"
#include "cl_Vector.hpp"
#include "cl_Matrix.hpp"
#include "cl_Communicator.hpp"
#include "commtypes.hpp"
// clang-format on

extern belfem::Communicator gComm;

#ifdef BELFEM_MPI
#include <ferry/compat/belfem/parallel.hpp>
#else
#include <ferry/compat/belfem/serial.hpp>
#endif

namespace belfem {

/// The unit of comm_split and comm_splitcount. Ferry cuts messages by its own rules.
constexpr int gMaxCommChunkLength = 64 * 1024;

template <class T>
struct is_scalar : std::true_type {};
template <class T>
struct is_scalar<Vector<T>> : std::false_type {};
template <class T>
struct is_scalar<Matrix<T>> : std::false_type {};

proc_t comm_size();
proc_t comm_rank();
/// Raises MPI's text for `code`, unless it is MPI_SUCCESS.
void comm_check(int code);
void comm_barrier();
/// With assertions on, raises on all ranks if any has an unreceived message. Consumes nothing.
void comm_drain_check(const char* label);
/// The tag of a pair of ranks, the same in both directions.
int comm_tag(proc_t source, proc_t target);
Cell<int> comm_split(index_t length);
index_t comm_splitcount(const Vector<index_t>& lengths, proc_t root);
index_t comm_splitcount(index_t length);

// Sending to oneself does nothing. Scalars and arrays also ignore a target past the last rank.

void send(const string& text, proc_t target = 0);

template <class T, std::enable_if_t<is_scalar<T>::value, int> = 0>
void send(const T value, proc_t target = 0) {
  if constexpr (std::is_same_v<T, const char*> || std::is_same_v<T, char*>) {
    BELFEM_ERROR(value != nullptr, "%s", "send: the text is a null pointer");
    send(string(value), target);
  } else {
    on_ferry::send_scalar(value, target);
  }
}

template <class T>
void send(T* data, std::size_t length, proc_t target) {
  on_ferry::send_array(data, length, target);
}

template <class T>
void send(const Cell<T>& data, proc_t target = 0) {
  on_ferry::send_container(data, target);
}

template <class T>
void send(const Vector<T>& data, proc_t target = 0) {
  on_ferry::send_container(data, target);
}

template <class T>
void send(const Matrix<T>& data, proc_t target = 0) {
  on_ferry::send_container(data, target);
}

// Containers take the size that was sent. A receive that does not fit leaves the message queued.

/// Clears `text` if `source` is not another rank.
void receive(string& text, proc_t source = 0);

template <class T, std::enable_if_t<is_scalar<T>::value, int> = 0>
void receive(T& value, proc_t source = 0) {
  on_ferry::receive_scalar(value, source);
}

/// `length` gives the capacity, and returns the length that arrived.
template <class T>
void receive(T* data, index_t& length, proc_t source) {
  on_ferry::receive_array(data, length, source);
}

template <class T>
void receive(Cell<T>& data, proc_t source = 0) {
  on_ferry::receive_sequence(data, source);
}

template <class T>
void receive(Vector<T>& data, proc_t source = 0) {
  on_ferry::receive_sequence(data, source);
}

template <class T>
void receive(Matrix<T>& data, proc_t source = 0) {
  on_ferry::receive_container(data, source);
}

// Containers take the root's size.

void broadcast(Cell<string>& texts, proc_t root = 0);

template <class T, std::enable_if_t<is_scalar<T>::value, int> = 0>
void broadcast(T& value, proc_t root = 0) {
  on_ferry::broadcast_array(&value, 1, root);
}

template <class T>
void broadcast(T* data, proc_t root, std::int64_t length) {
  on_ferry::broadcast_array(data, length, root);
}

template <class T>
void broadcast(Cell<T>& data, proc_t root = 0) {
  on_ferry::broadcast_container(data, root);
}

template <class T>
void broadcast(Vector<T>& data, proc_t root = 0) {
  on_ferry::broadcast_container(data, root);
}

template <class T>
void broadcast(Matrix<T>& data, proc_t root = 0) {
  on_ferry::broadcast_container(data, root);
}

/// The maximum over all ranks, element by element. `in` may be `out`.
template <class T>
void allreduce(const T* in, T* out, std::int64_t count) {
  static_assert(std::is_arithmetic_v<T>, "allreduce needs an arithmetic type");
  on_ferry::maximum(in, out, count);
}

/// The minimum over all ranks, element by element. `in` may be `out`.
template <class T>
void allreduce_min(const T* in, T* out, std::int64_t count) {
  static_assert(std::is_arithmetic_v<T>, "allreduce_min needs an arithmetic type");
  on_ferry::minimum(in, out, count);
}

// share sends the whole container to every other rank.

template <class T>
void share(const Cell<T>& data) {
  on_ferry::share(data);
}

template <class T>
void share(const Vector<T>& data) {
  on_ferry::share(data);
}

// distribute sends entry p to each other rank p.

/// The entries are scalars, Cells, Vectors or matrices.
template <class T>
void distribute(const Cell<T>& entries) {
  on_ferry::distribute(entries.data(), entries.size());
}

template <class T>
void distribute(const Vector<T>& entries) {
  on_ferry::distribute(entries.data(), entries.length());
}

/// Entry p runs from `offsets(p)` up to `offsets(p + 1)`.
template <class T, class Offset>
void distribute(const T* data, const Vector<Offset>& offsets) {
  on_ferry::distribute_ranges(data, offsets);
}

// collect receives entry p from each other rank p.

template <class T>
void collect(Cell<T>& entries, const T mine = 0) {
  on_ferry::collect_scalars(entries, mine);
}

template <class T>
void collect(Vector<T>& entries, const T mine = 0) {
  on_ferry::collect_scalars(entries, mine);
}

/// Keeps this rank's entry if `mine` is empty.
template <class T>
void collect(Cell<Vector<T>>& entries, Vector<T> mine = {}) {
  on_ferry::collect_vectors(entries, mine);
}

/// Keeps this rank's entry.
template <class T>
void collect(Cell<Matrix<T>>& entries) {
  on_ferry::collect_containers(entries);
}

/// Entry p starts at `offsets(p)`, and must end by `offsets(p + 1)`. The rest is untouched.
template <class T, class Offset>
void collect(T* data, const Vector<Offset>& offsets) {
  on_ferry::collect_ranges(data, offsets);
}

}  // namespace belfem

#endif
