// Framed messages and broadcasts: one object, whose size the receiver need not know.
#ifndef FERRY_DETAIL_MESSAGES_HPP
#define FERRY_DETAIL_MESSAGES_HPP

#include <ferry.h>

#include <cstddef>
#include <ferry/detail/access.hpp>
#include <ferry/detail/few.hpp>
#include <ferry/detail/packing.hpp>

namespace ferry::detail {

inline std::size_t size_of(const ferry_comm* comm) {
  const int size = ferry_comm_size(comm);
  if (size <= 0) {
    throw Error(FERRY_ERR_ARGUMENT,
                "the communicator is empty: this rank is not one of its members");
  }
  return static_cast<std::size_t>(size);
}

template <class Xs>
void require_one_for_each_rank(const ferry_comm* comm, const Xs& xs) {
  require_size("the list with one entry for each rank", items_of(xs).size(), size_of(comm));
}

template <class X>
void send(const ferry_comm* comm, const X& x, int to) {
  if constexpr (is_viewable<X>) {
    const ferry_view view = view_of(x);
    check(ferry_send(comm, &view, to));
  } else if constexpr (is_list<X>) {
    auto parts = parts_of(x);
    check(ferry_send_list(comm, parts.data(), count_of(parts.size()),
                          type_of<Element<Element<X>>>(), to));
  } else if constexpr (is_supported<X>()) {
    detail::send(comm, pack(x), to);
  } else {
    refuse_type<X>();
  }
}

template <class X>
void receive(const ferry_comm* comm, X& x, int from) {
  if constexpr (is_sequence<X> || is_matrix<X>) {
    ferry_view room = view_of(x);
    auto place_it = [&x](int /*source*/, ferry_view& view) { place(x, view); };
    const ferry_sink sink = sink_of(place_it);
    check(ferry_receive(comm, &room, &sink, from));
  } else if constexpr (is_value<X>) {
    ferry_view room = view_of(x);
    place(x, room);
    check(ferry_receive(comm, &room, nullptr, from));
  } else if constexpr (is_list<X>) {
    auto place_them = [&x](ferry_part* parts, std::size_t count) { place_each(x, parts, count); };
    const ferry_parts_sink sink = parts_sink_of(place_them);
    check(ferry_receive_list(comm, &sink, type_of<Element<Element<X>>>(), from));
  } else if constexpr (is_supported<X>()) {
    Packed packed;
    detail::receive(comm, packed, from);
    unpack(packed, x);
  } else {
    refuse_type<X>();
  }
}

template <class X>
void share(const ferry_comm* comm, const X& x) {
  if constexpr (is_viewable<X>) {
    const ferry_view view = view_of(x);
    check(ferry_share(comm, &view));
  } else {
    refuse_unless_viewable<X>();
  }
}

template <class Xs>
Few<ferry_view> views_of(const Xs& xs) {
  Few<ferry_view> views;
  for (const auto& x : items_of(xs)) {
    views.push_back(view_of(x));
  }
  return views;
}

template <class Xs>
void distribute(const ferry_comm* comm, const Xs& xs) {
  if constexpr (is_container<Xs> && is_viewable<Element<Xs>>) {
    require_one_for_each_rank(comm, xs);
    check(ferry_distribute(comm, views_of(xs).data()));
  } else {
    refuse_unless_viewable<Xs>();
  }
}

template <class Xs>
void collect(const ferry_comm* comm, Xs& xs) {
  if constexpr (is_container<Xs> && is_viewable<Element<Xs>>) {
    const auto items = resized(xs, size_of(comm));
    auto place_it = [&items](int source, ferry_view& view) {
      place(items[static_cast<std::size_t>(source)], view);
    };
    const ferry_sink sink = sink_of(place_it);
    check(ferry_collect(comm, views_of(xs).data(), &sink));
  } else {
    refuse_unless_viewable<Xs>();
  }
}

template <class X>
void broadcast(const ferry_comm* comm, X& x, int root) {
  if constexpr (is_value<X>) {
    check(ferry_broadcast(comm, std::addressof(x), 1, type_of<X>(), root));
  } else if constexpr (is_viewable<X>) {
    ferry_view view = view_of(x);
    auto place_it = [&x](int /*source*/, ferry_view& arriving) { place(x, arriving); };
    const ferry_sink sink = sink_of(place_it);
    check(ferry_broadcast_any(comm, &view, &sink, root));
  } else if constexpr (is_list<X>) {
    auto parts = parts_of(x);
    auto place_them = [&x](ferry_part* arriving, std::size_t count) {
      place_each(x, arriving, count);
    };
    const ferry_parts_sink sink = parts_sink_of(place_them);
    check(ferry_broadcast_list(comm, parts.data(), count_of(parts.size()), &sink,
                               type_of<Element<Element<X>>>(), root));
  } else if constexpr (is_supported<X>()) {
    const bool is_root = ferry_comm_rank(comm) == root;
    Packed packed = is_root ? pack(x) : Packed();
    detail::broadcast(comm, packed, root);
    if (!is_root) {
      unpack(packed, x);
    }
  } else {
    refuse_type<X>();
  }
}

}  // namespace ferry::detail

#endif
