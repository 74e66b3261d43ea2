// Gather, scatter and all-to-all: one object for each rank. Values have a known size, sequences
// go through a sink, and every other form is packed into a sequence.
#ifndef FERRY_DETAIL_BLOCKS_HPP
#define FERRY_DETAIL_BLOCKS_HPP

#include <ferry.h>

#include <cstddef>
#include <ferry/detail/access.hpp>
#include <ferry/detail/few.hpp>
#include <ferry/detail/messages.hpp>
#include <ferry/detail/packing.hpp>
#include <type_traits>
#include <vector>

namespace ferry::detail {

/// Whether `Out` can take an `X` that arrives.
template <class X, class Out>
constexpr bool arrives_as() {
  if constexpr (is_value<X> || is_value<Out>) {
    return std::is_same_v<X, Out>;
  } else {
    return is_matrix<X> == is_matrix<Out> && is_container<X> == is_container<Out> &&
           arrives_as<Element<X>, Element<Out>>();
  }
}

/// Calls the function of the C ABI that gathers to the root.
struct ToRoot {
  const ferry_comm* comm;
  int root;

  [[nodiscard]] bool receives() const { return ferry_comm_rank(comm) == root; }
  void values(const void* in, void* out, ferry_type type) const {
    check(ferry_gather(comm, in, out, 1, type, root));
  }
  void sequences(const ferry_view& in, const ferry_parts_sink& sink) const {
    check(ferry_gather_any(comm, in.data, in.rows, &sink, in.type, root));
  }
};

/// Calls the function of the C ABI that gathers to every rank.
struct ToAll {
  const ferry_comm* comm;

  [[nodiscard]] static bool receives() { return true; }
  void values(const void* in, void* out, ferry_type type) const {
    check(ferry_all_gather(comm, in, out, 1, type));
  }
  void sequences(const ferry_view& in, const ferry_parts_sink& sink) const {
    check(ferry_all_gather_any(comm, in.data, in.rows, &sink, in.type));
  }
};

/// `std::vector<bool>` has no array of `bool` to write into, so the flags take a detour.
template <class To>
void gather_flags(const To& to, bool flag, std::vector<bool>& out) {
  std::vector<unsigned char> flags(to.receives() ? size_of(to.comm) : 0);
  to.values(&flag, flags.data(), type_of<bool>());
  if (to.receives()) {
    out.assign(flags.begin(), flags.end());
  }
}

template <class To, class X, class Out>
void gather(const To& to, const X& x, Out& out) {
  if constexpr (!is_supported<X>()) {
    refuse_type<X>();
  } else if constexpr (std::is_same_v<X, bool> && std::is_same_v<Out, std::vector<bool>>) {
    gather_flags(to, x, out);
  } else if constexpr (!is_container<Out> || !arrives_as<X, Element<Out>>()) {
    refuse_result<Out>();
  } else if constexpr (is_value<X>) {
    const X own = x;  // `x` may be an element of `out`
    to.values(std::addressof(own), to.receives() ? resized(out, size_of(to.comm)).data() : nullptr,
              type_of<X>());
  } else if constexpr (is_sequence<X>) {
    auto place_them = [&out](ferry_part* parts, std::size_t count) {
      place_each(out, parts, count);
    };
    to.sequences(view_of(x), parts_sink_of(place_them));
  } else {
    std::vector<Packed> packed;
    detail::gather(to, pack(x), packed);
    if (to.receives()) {
      unpack_each(packed, out);
    }
  }
}

template <class To, class X, class Out>
void gather_flat(const To& to, const X& x, Out& out) {
  if constexpr (!is_sequence<X>) {
    refuse_unless_sequence<X>();
  } else if constexpr (!is_sequence<Out> || !std::is_same_v<Element<X>, Element<Out>>) {
    refuse_result<Out>();
  } else {
    require_distinct(std::addressof(x), std::addressof(out));
    auto place_in_a_row = [&out](ferry_part* parts, std::size_t count) {
      std::size_t total = 0;
      for (const ferry_part& part : Span(parts, count)) {
        total += static_cast<std::size_t>(part.count);
      }
      auto* next = resized(out, total).data();
      for (ferry_part& part : Span(parts, count)) {
        part.data = next;
        next += part.count;
      }
    };
    to.sequences(view_of(x), parts_sink_of(place_in_a_row));
  }
}

template <class Xs, class Out>
void scatter(const ferry_comm* comm, const Xs& xs, Out& out, int root) {
  using X = Element<Xs>;
  if constexpr (!is_container<Xs> || !is_supported<X>()) {
    refuse_type<Xs>();
  } else if constexpr (!arrives_as<X, Out>()) {
    refuse_result<Out>();
  } else {
    const bool is_root = ferry_comm_rank(comm) == root;
    if (is_root) {
      require_one_for_each_rank(comm, xs);
    }
    if constexpr (is_value<X>) {
      check(ferry_scatter(comm, items_of(xs).data(), std::addressof(out), 1, type_of<X>(), root));
    } else if constexpr (is_sequence<X>) {
      auto place_it = [&out](ferry_part* part, std::size_t /*one*/) {
        part->data = resized(out, static_cast<std::size_t>(part->count)).data();
      };
      const ferry_parts_sink sink = parts_sink_of(place_it);
      check(ferry_scatter_any(comm, parts_of(xs).data(), &sink, type_of<Element<X>>(), root));
    } else {
      Packed packed;
      detail::scatter(comm, is_root ? pack_each(xs) : std::vector<Packed>(), packed, root);
      unpack(packed, out);
    }
  }
}

template <class Xs, class Out>
void all_to_all(const ferry_comm* comm, const Xs& xs, Out& out) {
  using X = Element<Xs>;
  if constexpr (!is_container<Xs> || !is_supported<X>()) {
    refuse_type<Xs>();
  } else if constexpr (!is_container<Out> || !arrives_as<X, Element<Out>>()) {
    refuse_result<Out>();
  } else {
    require_one_for_each_rank(comm, xs);
    require_distinct(std::addressof(xs), std::addressof(out));
    if constexpr (is_value<X>) {
      check(ferry_all_to_all(comm, items_of(xs).data(), resized(out, items_of(xs).size()).data(), 1,
                             type_of<X>()));
    } else if constexpr (is_sequence<X>) {
      auto place_them = [&out](ferry_part* parts, std::size_t count) {
        place_each(out, parts, count);
      };
      const ferry_parts_sink sink = parts_sink_of(place_them);
      check(ferry_all_to_all_any(comm, parts_of(xs).data(), &sink, type_of<Element<X>>()));
    } else {
      std::vector<Packed> packed;
      detail::all_to_all(comm, pack_each(xs), packed);
      unpack_each(packed, out);
    }
  }
}

}  // namespace ferry::detail

#endif
