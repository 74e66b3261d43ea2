// Reaches the memory of a user's object through its adapter.
#ifndef FERRY_DETAIL_ACCESS_HPP
#define FERRY_DETAIL_ACCESS_HPP

#include <ferry.h>

#include <cstddef>
#include <ferry/detail/convert.hpp>
#include <ferry/detail/forms.hpp>
#include <ferry/error.hpp>
#include <ferry/span.hpp>
#include <memory>

namespace ferry::detail {

/// The elements of a container. A value counts as a container of one.
template <class X>
auto items_of(X& x) {
  if constexpr (is_container<X>) {
    return Span(Adapter<Bare<X>>::data(x), static_cast<std::size_t>(Adapter<Bare<X>>::size(x)));
  } else {
    return Span<X>(std::addressof(x), 1);
  }
}

/// Gives `x` exactly `size` elements, to be overwritten, and returns them.
template <class X>
auto resized(X& x, std::size_t size) {
  if (items_of(x).size() != size) {
    if constexpr (is_resizable<X>) {
      Adapter<Bare<X>>::resize(x, size);
    }
    if (items_of(x).size() != size) {
      throw_wrong_size(FERRY_ERR_MISMATCH, "a result that cannot be resized", items_of(x).size(),
                       size);
    }
  }
  return items_of(x);
}

template <class X>
ferry_view view_of(const X& x) {
  if constexpr (is_matrix<X>) {
    const auto rows = static_cast<std::size_t>(Adapter<X>::rows(x));
    const auto cols = static_cast<std::size_t>(Adapter<X>::cols(x));
    if constexpr (has<AdaptedStride, X>) {
      return matrix_view(Adapter<X>::data(x), rows, cols,
                         static_cast<std::size_t>(Adapter<X>::stride(x)));
    } else {
      return matrix_view(Adapter<X>::data(x), rows, cols, rows);
    }
  } else if constexpr (is_container<X>) {
    return sequence_view(items_of(x).data(), items_of(x).size());
  } else {
    return scalar_view(std::addressof(x));
  }
}

/// Gives `x` the rows and columns of `view`, and points `view` at its memory.
template <class X>
void place(X& x, ferry_view& view) {
  if constexpr (is_matrix<X>) {
    if constexpr (has<AdaptedReshape, X>) {
      Adapter<X>::resize(x, static_cast<std::size_t>(view.rows),
                         static_cast<std::size_t>(view.cols));
    }
    const ferry_view room = view_of(x);
    if (room.rows != view.rows || room.cols != view.cols) {
      throw Error(FERRY_ERR_MISMATCH,
                  "a matrix that cannot be resized is " + std::to_string(room.rows) + " by " +
                      std::to_string(room.cols) + ", but needs " + std::to_string(view.rows) +
                      " by " + std::to_string(view.cols));
    }
    view.data = Adapter<X>::data(x);
    view.stride = room.stride;
  } else if constexpr (is_container<X>) {
    view.data = resized(x, static_cast<std::size_t>(view.rows)).data();
  } else {
    view.data = std::addressof(x);
  }
}

/// Resizes `list` to one sequence for each part, and points the parts at them.
template <class List>
void place_each(List& list, ferry_part* parts, std::size_t count) {
  const auto sequences = resized(list, count);
  for (std::size_t i = 0; i < count; ++i) {
    parts[i].data = resized(sequences[i], static_cast<std::size_t>(parts[i].count)).data();
  }
}

/// Calls `visit(span)` for each run of values in `x`, in order.
template <class X, class Visit>
void for_each_run(X& x, const Visit& visit) {
  if constexpr (is_matrix<X>) {
    const ferry_view view = view_of(x);
    for (std::int64_t col = 0; view.rows > 0 && col < view.cols; ++col) {
      visit(
          Span(Adapter<Bare<X>>::data(x) + col * view.stride, static_cast<std::size_t>(view.rows)));
    }
  } else if constexpr (is_flat<X>) {
    visit(items_of(x));
  } else {
    for (auto& item : items_of(x)) {
      for_each_run(item, visit);
    }
  }
}

}  // namespace ferry::detail

#endif
