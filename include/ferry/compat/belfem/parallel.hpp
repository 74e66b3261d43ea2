// Part of belfem.hpp: the transfers of a BELFEM built with MPI, each one call of Ferry's C ABI.
#ifndef FERRY_COMPAT_BELFEM_PARALLEL_HPP
#define FERRY_COMPAT_BELFEM_PARALLEL_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ferry/compat/belfem/containers.hpp>
#include <type_traits>
#include <utility>
#include <vector>

#include "cl_Communicator.hpp"

#if !defined(FERRY_HAS_MPI)
#error "BELFEM_MPI needs a Ferry that was built with MPI, but this one has FERRY_MPI=OFF."
#endif

namespace belfem::on_ferry {

/// Ferry's handle on `gComm.world()`, and arrays for the calls that address every rank.
struct World {
  MPI_Comm mpi = MPI_COMM_NULL;
  ferry_comm* comm = nullptr;
  std::vector<ferry_view> views;      // one a rank
  std::vector<std::int64_t> offsets;  // one more
};

/// Local, also on first use.
World& world();
void raise_last_error();

inline void check(ferry_status status) {
  if (status != FERRY_OK) {
    raise_last_error();
  }
}

inline bool is_self(proc_t peer) { return peer == gComm.rank(); }
inline bool is_absent(proc_t peer) { return peer >= gComm.size(); }

inline void send_view(const ferry_view& message, proc_t target) {
  check(ferry_send(world().comm, &message, target));
}

template <class T>
void send_scalar(const T& value, proc_t target) {
  if (!is_self(target) && !is_absent(target)) {
    send_view(ferry::detail::scalar_view(numbers(&value)), target);
  }
}

template <class T>
void send_array(const T* data, std::size_t length, proc_t target) {
  if (!is_self(target) && !is_absent(target)) {
    send_view(view_of(data, length), target);
  }
}

template <class Container>
void send_container(const Container& data, proc_t target) {
  if (!is_self(target)) {
    send_view(view_of(data), target);
  }
}

template <class T>
void receive_scalar(T& value, proc_t source) {
  if (!is_self(source) && !is_absent(source)) {
    ferry_view room = ferry::detail::scalar_view(numbers(&value));
    check(ferry_receive(world().comm, &room, nullptr, source));
  }
}

template <class T>
void receive_array(T* data, index_t& length, proc_t source) {
  if (!is_self(source) && !is_absent(source)) {
    ferry_view room = view_of(data, length);
    check(ferry_receive(world().comm, &room, nullptr, source));
    length = static_cast<index_t>(room.rows);
  }
}

/// Calls `ferry_receive` or `ferry_broadcast_any`, which resize `data` where it receives.
template <class Call, class Container>
void call_with_room(Call call, Container& data, proc_t peer) {
  auto place = [&](int /*source*/, ferry_view& view) { make_room(data, view); };
  const ferry_sink sink = ferry::detail::sink_of(place);
  ferry_view room = view_of(data);
  check(call(world().comm, &room, &sink, peer));
}

template <class Container>
void receive_container(Container& data, proc_t source) {
  if (!is_self(source)) {
    call_with_room(ferry_receive, data, source);
  }
}

template <class Sequence>
void receive_sequence(Sequence& data, proc_t source) {
  if (is_absent(source)) {
    resize(data, 0);
  } else {
    receive_container(data, source);
  }
}

template <class T>
void broadcast_array(T* data, std::int64_t length, proc_t root) {
  if (gComm.size() > 1) {
    BELFEM_ASSERT(std::is_arithmetic_v<T>, "%s", "broadcast needs an arithmetic type");
    check(ferry_broadcast(world().comm, numbers(data), length, ferry::detail::type_of<T>(), root));
  }
}

template <class Container>
void broadcast_container(Container& data, proc_t root) {
  call_with_room(ferry_broadcast_any, data, root);
}

template <class T>
void all_reduce(const T* in, T* out, std::int64_t count, std::uint32_t operation) {
  check(ferry_all_reduce(world().comm, in, out, count, ferry::detail::type_of<T>(),
                         ferry::detail::builtin_op(operation)));
}

template <class T>
void maximum(const T* in, T* out, std::int64_t count) {
  all_reduce(in, out, count, FERRY_MAX);
}

template <class T>
void minimum(const T* in, T* out, std::int64_t count) {
  all_reduce(in, out, count, FERRY_MIN);
}

template <class Sequence>
void share(const Sequence& data) {
  const ferry_view message = view_of(data);
  check(ferry_share(world().comm, &message));
}

/// A view of each rank's entry, valid until the next call.
template <class Entry>
ferry_view* views_of(const Entry* entries, std::size_t count) {
  std::vector<ferry_view>& views = world().views;
  BELFEM_ERROR(count == views.size(), "The container has %zu entries, but there are %zu ranks",
               count, views.size());
  std::transform(entries, entries + count, views.begin(),
                 [](const Entry& entry) { return view_of(entry); });
  return views.data();
}

template <class Entry>
void distribute(const Entry* entries, std::size_t count) {
  check(ferry_distribute(world().comm, views_of(entries, count)));
}

template <class Sequence, class T>
void collect_scalars(Sequence& entries, const T& mine) {
  const std::size_t ranks = world().views.size();
  entries.set_size(ranks, 0);
  entries(gComm.rank()) = mine;
  check(ferry_collect(world().comm, views_of(numbers(entries.data()), ranks), nullptr));
}

template <class Container>
void collect_containers(Cell<Container>& entries) {
  const std::size_t ranks = world().views.size();
  entries.set_size(ranks, {});
  auto place = [&](int source, ferry_view& view) { make_room(entries(source), view); };
  const ferry_sink sink = ferry::detail::sink_of(place);
  check(ferry_collect(world().comm, views_of(entries.data(), ranks), &sink));
}

template <class T>
void collect_vectors(Cell<Vector<T>>& entries, Vector<T>& mine) {
  collect_containers(entries);
  if (mine.length() > 0) {
    entries(gComm.rank()).vector_data() = std::move(mine.vector_data());
  }
}

/// The offsets in 64 bits, valid until the next call.
template <class Offset>
const std::int64_t* widen(const Vector<Offset>& offsets) {
  std::vector<std::int64_t>& wide = world().offsets;
  const std::size_t count = offsets.length();
  BELFEM_ERROR(count == wide.size(), "There are %zu offsets, but %d ranks need %zu", count,
               gComm.size(), wide.size());
  std::transform(offsets.data(), offsets.data() + count, wide.begin(),
                 ferry::detail::count_of<Offset>);
  return wide.data();
}

template <class T, class Offset>
void distribute_ranges(const T* data, const Vector<Offset>& offsets) {
  check(ferry_distribute_ranges(world().comm, numbers(data), widen(offsets),
                                ferry::detail::type_of<T>()));
}

template <class T, class Offset>
void collect_ranges(T* data, const Vector<Offset>& offsets) {
  check(ferry_collect_ranges(world().comm, numbers(data), widen(offsets),
                             ferry::detail::type_of<T>()));
}

}  // namespace belfem::on_ferry

#endif
