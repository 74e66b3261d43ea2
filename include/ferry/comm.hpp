// The communicator of the C++ API.
#ifndef FERRY_COMM_HPP
#define FERRY_COMM_HPP

#include <ferry.h>

#include <cstddef>
#include <cstdint>
#include <ferry/detail/blocks.hpp>
#include <ferry/detail/messages.hpp>
#include <ferry/detail/plain.hpp>
#include <ferry/detail/redistribution.hpp>
#include <ferry/detail/reductions.hpp>
#include <ferry/detail/sparse.hpp>
#include <ferry/error.hpp>
#include <ferry/operations.hpp>
#include <ferry/pending.hpp>
#include <map>
#include <memory>
#include <utility>
#include <vector>

namespace ferry {

/// Makes a message an ordinary MPI message, which a raw MPI call can match.
struct Tag {
  int value;
};

/// A group of ranks. Copies are cheap and share one communicator.
///
/// `X` stands for a value, a contiguous container, a matrix, or containers of those. A call
/// returns its result, or writes it into `out`, which it resizes and which must not overlap the
/// input. Every failure is a `ferry::Error`.
class Comm {
 public:
  /// All ranks of the job. Collective.
  Comm() : Comm(open([](ferry_comm** out) { return ferry_comm_world(FERRY_PRIVATE, out); })) {}

#if defined(FERRY_HAS_MPI)
  /// Collective. The caller keeps `comm`, and frees it after the last use of this object.
  explicit Comm(MPI_Comm comm)
      : Comm(open([comm](ferry_comm** out) {
          return ferry_comm_wrap(FERRY_MPI_FAMILY, comm, FERRY_PRIVATE, out);
        })) {}

  /// For raw MPI calls.
  [[nodiscard]] MPI_Comm mpi() const { return ferry_comm_mpi(get()); }
#endif

  /// For calls of <ferry.h>. This object owns the handle.
  [[nodiscard]] const ferry_comm* get() const { return handle_.get(); }

  /// False for a rank that `split` or `subgroup` left out.
  explicit operator bool() const { return handle_ != nullptr; }

  [[nodiscard]] int rank() const { return ferry_comm_rank(get()); }
  [[nodiscard]] int size() const { return ferry_comm_size(get()); }

  /// The same ranks, with messages of their own. Collective.
  [[nodiscard]] Comm duplicate() const {
    return open([&](ferry_comm** out) { return ferry_comm_duplicate(get(), out); });
  }

  /// The ranks of one colour, ordered by `key`. A negative colour stays out. Collective.
  [[nodiscard]] Comm split(int colour, int key = 0) const {
    return open([&](ferry_comm** out) { return ferry_comm_split(get(), colour, key, out); });
  }

  /// The listed ranks, in that order. Collective over them.
  [[nodiscard]] Comm subgroup(const std::vector<int>& ranks) const {
    return open([&](ferry_comm** out) {
      return ferry_comm_subgroup(get(), ranks.data(), static_cast<int>(ranks.size()), out);
    });
  }

  /// Says whether the lane is in use, and if not, why. Collective: it sets the lane up.
  [[nodiscard]] ferry_lane_info lane() const {
    ferry_lane_info info{};
    check(ferry_comm_set_up(get()));
    check(ferry_comm_lane(get(), &info));
    return info;
  }

  // Messages. They arrive in the order sent, and both sides may send first.

  template <class X>
  void send(const X& x, int to) const {
    detail::send(get(), x, to);
  }

  template <class Out>
  void receive(Out&& out, int from) const {
    detail::receive(get(), out, from);
  }

  template <class X>
  [[nodiscard]] X receive(int from) const {
    X out{};
    detail::receive(get(), out, from);
    return out;
  }

  /// Sends `x` to every other rank.
  template <class X>
  void share(const X& x) const {
    detail::share(get(), x);
  }

  /// Sends `xs[r]` to every other rank `r`.
  template <class Xs>
  void distribute(const Xs& xs) const {
    detail::distribute(get(), xs);
  }

  /// Receives `out[r]` from every other rank `r`.
  template <class Out>
  void collect(Out&& out) const {
    detail::collect(get(), out);
  }

  template <class X>
  [[nodiscard]] std::vector<X> collect() const {
    std::vector<X> out;
    collect(out);
    return out;
  }

  /// Throws on every rank if a message has been sent but not received. Collective.
  void check_drained() const {
    int source = 0;
    ferry_view first{};
    check(ferry_check_drained(get(), &source, &first));
  }

  // Collectives. A result is empty, and `out` is left alone, on ranks that get nothing.

  void barrier() const { check(ferry_barrier(get())); }

  /// Makes `x` on every rank what it is on the root.
  template <class X>
  void broadcast(X&& x, int root) const {
    detail::broadcast(get(), x, root);
  }

  /// Element `r` of the result is the `x` of rank `r`.
  template <class X, class Out>
  void gather(const X& x, Out&& out, int root) const {
    detail::gather(detail::ToRoot{get(), root}, x, out);
  }

  template <class X>
  [[nodiscard]] std::vector<detail::Owned<X>> gather(const X& x, int root) const {
    std::vector<detail::Owned<X>> out;
    gather(x, out, root);
    return out;
  }

  template <class X, class Out>
  void all_gather(const X& x, Out&& out) const {
    detail::gather(detail::ToAll{get()}, x, out);
  }

  template <class X>
  [[nodiscard]] std::vector<detail::Owned<X>> all_gather(const X& x) const {
    std::vector<detail::Owned<X>> out;
    all_gather(x, out);
    return out;
  }

  /// Joins the containers of all ranks into one, in rank order.
  template <class X, class Out>
  void gather_flat(const X& x, Out&& out, int root) const {
    detail::gather_flat(detail::ToRoot{get(), root}, x, out);
  }

  template <class X>
  [[nodiscard]] detail::Joined<X> gather_flat(const X& x, int root) const {
    detail::Joined<X> out{};
    gather_flat(x, out, root);
    return out;
  }

  template <class X, class Out>
  void all_gather_flat(const X& x, Out&& out) const {
    detail::gather_flat(detail::ToAll{get()}, x, out);
  }

  template <class X>
  [[nodiscard]] detail::Joined<X> all_gather_flat(const X& x) const {
    detail::Joined<X> out{};
    all_gather_flat(x, out);
    return out;
  }

  /// Rank `r` gets the root's `xs[r]`. Only the root's `xs` is read.
  template <class Xs, class Out>
  void scatter(const Xs& xs, Out&& out, int root) const {
    detail::scatter(get(), xs, out, root);
  }

  template <class Xs>
  [[nodiscard]] detail::Owned<detail::Element<Xs>> scatter(const Xs& xs, int root) const {
    detail::Owned<detail::Element<Xs>> out{};
    scatter(xs, out, root);
    return out;
  }

  /// Rank `r` gets `xs[r]`. Element `r` of the result comes from rank `r`.
  template <class Xs, class Out>
  void all_to_all(const Xs& xs, Out&& out) const {
    detail::all_to_all(get(), xs, out);
  }

  template <class Xs>
  [[nodiscard]] auto all_to_all(const Xs& xs) const {
    std::vector<detail::Owned<detail::Element<Xs>>> out;
    all_to_all(xs, out);
    return out;
  }

  /// Sends messages to a few ranks, and returns those addressed to this one, by sender.
  /// `outgoing` is a map, or a list of pairs, from a rank to its message.
  template <class Outgoing, class X>
  void sparse_exchange(const Outgoing& outgoing, std::map<int, X>& out) const {
    detail::sparse_exchange(get(), outgoing, out);
  }

  template <class Outgoing>
  [[nodiscard]] auto sparse_exchange(const Outgoing& outgoing) const {
    std::map<int, detail::Owned<detail::MessageOf<Outgoing>>> out;
    sparse_exchange(outgoing, out);
    return out;
  }

  // Reductions: collective, element by element. `x` has the same shape on every rank, and `out`
  // may be `x` itself. `op(a, b)` is associative, and gets `a` from the lower ranks.

  template <class X, class Out, class Op>
  void all_reduce(const X& x, Out&& out, Op op) const {
    detail::reduce_to_all<ferry_all_reduce>(get(), x, out, op);
  }

  template <class X, class Op = Sum>
  [[nodiscard]] detail::Owned<X> all_reduce(const X& x, Op op = {}) const {
    detail::Owned<X> out{};
    all_reduce(x, out, std::move(op));
    return out;
  }

  template <class X, class Out, class Op>
  void reduce(const X& x, Out&& out, Op op, int root) const {
    detail::reduce(get(), x, out, op, root);
  }

  template <class X, class Op>
  [[nodiscard]] detail::Owned<X> reduce(const X& x, Op op, int root) const {
    detail::Owned<X> out{};
    reduce(x, out, std::move(op), root);
    return out;
  }

  /// Combines the `x` of this rank and of all lower ones.
  template <class X, class Out, class Op>
  void scan(const X& x, Out&& out, Op op) const {
    detail::reduce_to_all<ferry_scan>(get(), x, out, op);
  }

  template <class X, class Op = Sum>
  [[nodiscard]] detail::Owned<X> scan(const X& x, Op op = {}) const {
    detail::Owned<X> out{};
    scan(x, out, std::move(op));
    return out;
  }

  /// Combines the `x` of all lower ranks. Rank 0 gets zeros.
  template <class X, class Out, class Op>
  void exclusive_scan(const X& x, Out&& out, Op op) const {
    detail::exclusive_scan(get(), x, out, op);
  }

  template <class X, class Op = Sum>
  [[nodiscard]] detail::Owned<X> exclusive_scan(const X& x, Op op = {}) const {
    detail::Owned<X> out{};
    exclusive_scan(x, out, std::move(op));
    return out;
  }

  // Sorts and partitions: collective. The containers of all ranks, in rank order, are one array.
  // These calls replace `items` with the rank's new share of it, and leave it alone on an error.

  template <class X, class Less = detail::Ascending>
  void sort(X& items, Less less = {}) const {
    detail::replace(items, [&](const auto& in, const ferry_sink* sink) {
      detail::with_order<detail::Element<X>>(less, [&](const ferry_order* order) {
        check(ferry_sort(get(), in.data, in.rows, in.type, order, sink, nullptr));
      });
    });
  }

  /// Evens out the number of elements, and keeps their order.
  template <class X>
  void partition(X& items) const {
    detail::replace(items, [&](const ferry_view& in, const ferry_sink* sink) {
      check(ferry_partition_by_weight(get(), in.data, in.rows, in.type, nullptr, sink, nullptr));
    });
  }

  /// Evens out the sum of `weights`, which has an integer for each element.
  template <class X, class Weights>
  void partition_by_weight(X& items, const Weights& weights) const {
    const detail::Integers each(weights);
    detail::replace(items, [&](const ferry_view& in, const ferry_sink* sink) {
      detail::require_size("the list of weights", each.size(), static_cast<std::size_t>(in.rows));
      check(
          ferry_partition_by_weight(get(), in.data, in.rows, in.type, each.data(), sink, nullptr));
    });
  }

  /// Leaves this rank with `wanted` elements.
  template <class X>
  void partition_by_count(X& items, std::size_t wanted) const {
    detail::replace(items, [&](const ferry_view& in, const ferry_sink* sink) {
      check(ferry_partition_by_count(get(), in.data, in.rows, in.type, detail::count_of(wanted),
                                     sink, nullptr));
    });
  }

  /// Cuts a sorted array, so that this rank's share starts at `splitter`.
  template <class X, class Less = detail::Ascending>
  void partition_by_splitter(X& items, const detail::Element<X>& splitter, Less less = {}) const {
    detail::replace(items, [&](const auto& in, const ferry_sink* sink) {
      detail::with_order<detail::Element<X>>(less, [&](const ferry_order* order) {
        check(ferry_partition_by_splitter(get(), in.data, in.rows, in.type, order,
                                          std::addressof(splitter), sink, nullptr));
      });
    });
  }

  /// This rank's share of the permutation that sorts `keys`: the global position that each
  /// element of the sorted array has now.
  template <class X, class Less = detail::Ascending>
  [[nodiscard]] std::vector<std::int64_t> sort_index(const X& keys, Less less = {}) const {
    return detail::produce<std::vector<std::int64_t>>(keys, [&](const auto& in,
                                                                const ferry_sink* sink) {
      detail::with_order<detail::Element<X>>(less, [&](const ferry_order* order) {
        check(ferry_sort_index(get(), in.data, in.rows, in.type, order, nullptr, sink, nullptr));
      });
    });
  }

  /// Makes element `i` the one at global position `index[i]`.
  template <class X, class Index>
  void permute(X& items, const Index& index) const {
    const detail::Integers from(index);
    detail::replace(items, [&](const ferry_view& in, const ferry_sink* sink) {
      check(ferry_scatter_forward(get(), in.data, in.rows, in.type, from.data(),
                                  detail::count_of(from.size()), sink, nullptr));
    });
  }

  /// Undoes `permute`. `wanted` is the number of positions that this rank had before.
  template <class X, class Index>
  void unpermute(X& items, const Index& index, std::size_t wanted) const {
    const detail::Integers to(index);
    detail::replace(items, [&](const ferry_view& in, const ferry_sink* sink) {
      check(ferry_scatter_reverse(get(), in.data, in.rows, in.type, to.data(),
                                  detail::count_of(to.size()), detail::count_of(wanted), sink,
                                  nullptr));
    });
  }

#if defined(FERRY_HAS_MPI)
  // Ordinary MPI messages, of a value or a container of values. They match only each other and raw
  // MPI calls. `from` may be `MPI_ANY_SOURCE`, and a receive's tag `MPI_ANY_TAG`.

  template <class X>
  void send(const X& x, int to, Tag tag) const {
    detail::plain_send(get(), x, to, tag.value);
  }

  template <class Out>
  void receive(Out&& out, int from, Tag tag, MPI_Status* status = nullptr) const {
    detail::plain_receive(get(), out, from, tag.value, status);
  }

  template <class X>
  [[nodiscard]] X receive(int from, Tag tag, MPI_Status* status = nullptr) const {
    X out{};
    detail::plain_receive(get(), out, from, tag.value, status);
    return out;
  }

  // Non-blocking calls take a value or a container of values, and own it until `wait` returns it.
  // Move a container in to avoid a copy.

  template <class X>
  Pending<X> start_send(X x, int to, Tag tag) const {
    return {handle_, std::move(x), [&](auto items, auto& call) {
              return ferry_plain_start_send(get(), items.data(), detail::count_of(items.size()),
                                            detail::type_of<detail::Element<X>>(), to, tag.value,
                                            false, call.request.start());
            }};
  }

  /// `room` must be large enough for the message. `wait` cuts it to the size that came.
  template <class X>
  Pending<X> start_receive(X room, int from, Tag tag) const {
    return {handle_, std::move(room), [&](auto items, auto& call) {
              return ferry_plain_start_receive(get(), items.data(), detail::count_of(items.size()),
                                               detail::type_of<detail::Element<X>>(), from,
                                               tag.value, call.request.start_receive());
            }};
  }

  /// Collective.
  Pending<> start_barrier() const {
    return {handle_, {}, [&](auto /*items*/, auto& call) {
              return ferry_start_barrier(get(), call.request.start());
            }};
  }

  /// Collective. `x` has the same size on every rank.
  template <class X>
  Pending<X> start_broadcast(X x, int root) const {
    return {handle_, std::move(x), [&](auto items, auto& call) {
              return ferry_start_broadcast(get(), items.data(), detail::count_of(items.size()),
                                           detail::type_of<detail::Element<X>>(), root,
                                           call.request.start());
            }};
  }

  /// Collective.
  template <class X, class Op = Sum>
  Pending<X> start_all_reduce(X x, Op op = {}) const {
    return {handle_, std::move(x),
            [&](auto /*items*/, auto& call) { return detail::start_all_reduce(get(), call, op); }};
  }

  /// Collective. Gathers one value from each rank.
  template <class T>
  Pending<std::vector<T>> start_all_gather(const T& value) const {
    return {handle_, std::vector<T>(detail::size_of(get()), value), [&](auto items, auto& call) {
              return ferry_start_all_gather(get(), items.data() + rank(), items.data(), 1,
                                            detail::type_of<T>(), call.request.start());
            }};
  }
#endif

 private:
  struct Adopt {};

  Comm(Adopt /*unused*/, ferry_comm* handle) : handle_(handle, detail::ReleaseComm()) {}

  template <class Open>
  static Comm open(const Open& open_handle) {
    ferry_comm* handle = nullptr;
    check(open_handle(&handle));
    return {Adopt(), handle};
  }

  std::shared_ptr<ferry_comm> handle_;
};

}  // namespace ferry

#endif
