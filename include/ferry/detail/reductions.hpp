// Reductions and scans, element by element.
#ifndef FERRY_DETAIL_REDUCTIONS_HPP
#define FERRY_DETAIL_REDUCTIONS_HPP

#include <ferry.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <ferry/detail/access.hpp>
#include <type_traits>
#include <vector>

namespace ferry::detail {

template <class Op>
using BuiltinKind = decltype(Op::builtin_kind);

/// How `Op` applies to elements of type `T`: to `count` operands in each.
template <class T, class Op, class = void>
struct Operands {
  using Type = T;
  static constexpr std::size_t count = 1;
};
template <class T, std::size_t N, class Op>
struct Operands<std::array<T, N>, Op, std::void_t<BuiltinKind<Op>>> {
  using Type = typename Operands<T, Op>::Type;
  static constexpr std::size_t count = N * Operands<T, Op>::count;
};

template <class T, class Op>
inline constexpr bool combines = std::is_invocable_r_v<typename Operands<T, Op>::Type, Op&,
                                                       const typename Operands<T, Op>::Type&,
                                                       const typename Operands<T, Op>::Type&>;

/// The count, type and operation that the C ABI takes for `size` elements.
struct Reduction {
  std::int64_t count;
  ferry_type type;
  ferry_op op;
};

/// `op` must outlive the result.
template <class T, class Op>
Reduction reduction_of(std::size_t size, Op& op) {
  using Operand = typename Operands<T, Op>::Type;
  const std::int64_t count = count_of(size * Operands<T, Op>::count);
  if constexpr (has<BuiltinKind, Op> && kind_of<Operand>() != FERRY_OPAQUE) {
    return {count, type_of<Operand>(), builtin_op(Op::builtin_kind)};
  } else {
    return {count, type_of<Operand>(), callback_op<Operand>(op)};
  }
}

template <class X, bool = is_viewable<X> || !is_container<X>>
struct LeafOf {
  using Type = Element<X>;
};
template <class X>
struct LeafOf<X, false> : LeafOf<Element<X>> {};

/// The values at the bottom of `X`.
template <class X>
using Leaf = typename LeafOf<X>::Type;

template <class X, class Out>
void shape_like(const X& x, Out& out) {
  if constexpr (is_viewable<X>) {
    ferry_view view = view_of(x);
    place(out, view);
  } else {
    const auto items = resized(out, items_of(x).size());
    for (std::size_t i = 0; i < items.size(); ++i) {
      shape_like(items_of(x)[i], items[i]);
    }
  }
}

/// The values of `x` as one run, or an empty run if they have gaps between them.
template <class X>
auto dense_run(X& x) {
  const ferry_view view = view_of(x);
  const std::int64_t size = view.stride == view.rows ? view.rows * view.cols : 0;
  return Span(Adapter<Bare<X>>::data(x), static_cast<std::size_t>(size));
}

/// Reduces an object whose values are not one run, by way of a copy that is.
template <class X, class Out, class Op, class Call>
void reduce_copy(const X& x, Out* out, Op& op, const Call& call) {
  std::vector<Leaf<X>> values;
  for_each_run(x, [&](auto run) { values.insert(values.end(), run.begin(), run.end()); });
  call(values.data(), values.data(), reduction_of<Leaf<X>>(values.size(), op));
  if (out != nullptr) {
    auto next = values.begin();
    for_each_run(*out, [&](auto run) {
      for (auto& value : run) {
        value = *next++;
      }
    });
  }
}

/// Calls `call(in, out, reduction)` on the values of `x`. `out` is null where no result arrives.
template <class X, class Out, class Op, class Call>
void reduce_with(const X& x, Out* out, Op& op, const Call& call) {
  if constexpr (!is_supported<X>()) {
    refuse_type<X>();
  } else if constexpr (!std::is_same_v<Leaf<X>, Leaf<Out>> || is_flat<X> != is_flat<Out> ||
                       is_matrix<X> != is_matrix<Out>) {
    refuse_result<Out>();
  } else if constexpr (!combines<Leaf<X>, Op>) {
    refuse_operation<Op>();
  } else if constexpr (is_flat<X>) {
    const auto in = items_of(x);
    call(in.data(), out == nullptr ? nullptr : resized(*out, in.size()).data(),
         reduction_of<Leaf<X>>(in.size(), op));
  } else {
    if (out != nullptr && static_cast<const void*>(out) != std::addressof(x)) {
      shape_like(x, *out);
    }
    if constexpr (is_matrix<X>) {
      const auto in = dense_run(x);
      if (in.size() > 0 && (out == nullptr || dense_run(*out).size() > 0)) {
        call(in.data(), out == nullptr ? nullptr : dense_run(*out).data(),
             reduction_of<Leaf<X>>(in.size(), op));
        return;
      }
    }
    reduce_copy(x, out, op, call);
  }
}

/// For `ferry_all_reduce` and the scans, which have the same arguments.
template <auto Function, class X, class Out, class Op>
void reduce_to_all(const ferry_comm* comm, const X& x, Out& out, Op& op) {
  reduce_with(x, std::addressof(out), op, [comm](const void* in, void* result, Reduction how) {
    check(Function(comm, in, result, how.count, how.type, how.op));
  });
}

template <class X, class Out, class Op>
void reduce(const ferry_comm* comm, const X& x, Out& out, Op& op, int root) {
  reduce_with(x, ferry_comm_rank(comm) == root ? std::addressof(out) : nullptr, op,
              [comm, root](const void* in, void* result, Reduction how) {
                check(ferry_reduce(comm, in, result, how.count, how.type, how.op, root));
              });
}

template <class X, class Out, class Op>
void exclusive_scan(const ferry_comm* comm, const X& x, Out& out, Op& op) {
  reduce_to_all<ferry_exclusive_scan>(comm, x, out, op);
  if constexpr (is_supported<Out>()) {
    if (ferry_comm_rank(comm) == 0) {
      for_each_run(out, [](auto run) {
        for (auto& value : run) {
          value = {};
        }
      });
    }
  }
}

}  // namespace ferry::detail

#endif
