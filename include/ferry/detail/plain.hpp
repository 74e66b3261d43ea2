// Ordinary MPI messages, and the reductions that return at once.
#ifndef FERRY_DETAIL_PLAIN_HPP
#define FERRY_DETAIL_PLAIN_HPP

#include <ferry.h>

#include <ferry/detail/access.hpp>
#include <ferry/detail/reductions.hpp>
#include <ferry/pending.hpp>
#include <memory>
#include <utility>

#if defined(FERRY_HAS_MPI)

namespace ferry::detail {

template <class X>
void plain_send(const ferry_comm* comm, const X& x, int to, int tag) {
  if constexpr (is_flat<X>) {
    const auto items = items_of(x);
    check(ferry_plain_send(comm, items.data(), count_of(items.size()), type_of<Element<X>>(), to,
                           tag));
  } else {
    refuse_unless_flat<X>();
  }
}

template <class X>
void plain_receive(const ferry_comm* comm, X& x, int from, int tag, MPI_Status* status) {
  if constexpr (!is_flat<X>) {
    refuse_unless_flat<X>();
  } else if constexpr (is_resizable<X>) {
    auto place_it = [&x](int /*source*/, ferry_view& view) { place(x, view); };
    const ferry_sink sink = sink_of(place_it);
    check(ferry_plain_receive_any(comm, &sink, type_of<Element<X>>(), from, tag, status));
  } else {
    const auto items = items_of(x);
    MPI_Status own{};
    MPI_Status* arrived = status == nullptr ? &own : status;
    check(ferry_plain_receive(comm, items.data(), count_of(items.size()), type_of<Element<X>>(),
                              from, tag, arrived));
    trim(x, *arrived);
  }
}

/// Starts an all-reduce in place. A callback has to live as long as the request.
template <class X, class Op>
ferry_status start_all_reduce(const ferry_comm* comm, InFlight<X>& call, Op& op) {
  if constexpr (combines<Element<X>, Op>) {
    const auto items = items_of(call.x);
    Reduction how = reduction_of<Element<X>>(items.size(), op);
    if (how.op.kind == FERRY_CALLBACK) {
      call.operation = std::make_shared<Op>(std::move(op));
      how.op.context = call.operation.get();
    }
    return ferry_start_all_reduce(comm, items.data(), items.data(), how.count, how.type, how.op,
                                  call.request.start());
  } else {
    refuse_operation<Op>();
    return FERRY_OK;
  }
}

}  // namespace ferry::detail

#endif
#endif
