// Halo plans: ghost values that follow their owners.
#ifndef FERRY_HALO_HPP
#define FERRY_HALO_HPP

#include <ferry.h>

#include <cstddef>
#include <cstdint>
#include <ferry/comm.hpp>
#include <ferry/detail/access.hpp>
#include <ferry/detail/redistribution.hpp>
#include <ferry/detail/reductions.hpp>
#include <ferry/error.hpp>
#include <ferry/operations.hpp>
#include <ferry/span.hpp>
#include <memory>
#include <type_traits>
#include <utility>

namespace ferry {
namespace detail {

struct ReleaseHalo {
  void operator()(ferry_halo* halo) const { ferry_halo_release(halo); }
};

/// Stands in for the operation of an exchange that only copies.
struct Update {};

/// Tells a second container from a block size or an operation.
template <class X>
using IfContainer = std::enable_if_t<is_container<X>>;

}  // namespace detail

/// A halo exchange that has begun. It owns the values until `wait` hands them back, and must not
/// outlive its plan. Dropping it ends the exchange.
template <class X, class Op = detail::Update>
class [[nodiscard]] PendingHalo {
 public:
  PendingHalo(const PendingHalo&) = delete;
  PendingHalo(PendingHalo&&) = delete;
  PendingHalo& operator=(const PendingHalo&) = delete;
  PendingHalo& operator=(PendingHalo&&) = delete;

  ~PendingHalo() {
    if (halo_ != nullptr) {
      ferry_halo_end(halo_);
    }
  }

  /// The owned values: to read during an update, to read and write during an accumulation.
  [[nodiscard]] auto owned() {
    using T = detail::Element<X>;
    require_pending();
    return Span<std::conditional_t<std::is_same_v<Op, detail::Update>, const T, T>>(
        detail::items_of(values_).data(), owned_size_);
  }

  /// Ends the exchange and returns the values.
  X wait() {
    require_pending();
    check(ferry_halo_end(std::exchange(halo_, nullptr)));
    return std::move(values_);
  }

 private:
  friend class Halo;

  /// Calls `begin(values, op)` once both have their final address.
  template <class Begin>
  PendingHalo(ferry_halo* halo, X values, std::size_t owned_size, Op op, const Begin& begin)
      : halo_(halo), values_(std::move(values)), owned_size_(owned_size), op_(std::move(op)) {
    begin(values_, op_);
  }

  void require_pending() const {
    if (halo_ == nullptr) {
      throw Error(FERRY_ERR_STATE, "this halo exchange has already been waited for");
    }
  }

  ferry_halo* halo_;
  X values_;
  std::size_t owned_size_;
  Op op_;
};

/// A plan for exchanging ghost values, made once and used for any element type.
///
/// `values` holds `block` elements for each owned index, then `block` for each ghost, in the order
/// of the index lists. Every rank makes the same exchanges on a plan, one at a time.
class Halo {
 public:
  /// Takes the global indices that this rank owns, and those that it needs. Collective.
  /// Throws on every rank if an index has two owners, or a ghost has none.
  template <class OwnedIndices, class GhostIndices>
  Halo(const Comm& comm, const OwnedIndices& owned, const GhostIndices& ghosts) {
    const detail::Integers own(owned);
    const detail::Integers needed(ghosts);
    ferry_halo* handle = nullptr;
    check(ferry_halo_create(comm.get(), own.data(), detail::count_of(own.size()), needed.data(),
                            detail::count_of(needed.size()), &handle));
    handle_.reset(handle);
    owned_count_ = own.size();
    ghost_count_ = needed.size();
  }

  /// For calls of <ferry.h>. This object owns the handle.
  [[nodiscard]] ferry_halo* get() const { return handle_.get(); }

  [[nodiscard]] std::size_t owned_count() const { return owned_count_; }
  [[nodiscard]] std::size_t ghost_count() const { return ghost_count_; }

  /// The number of indices: owned ones and ghosts.
  [[nodiscard]] std::size_t size() const { return owned_count_ + ghost_count_; }

  /// Copies each owner's values to its ghosts.
  template <class X>
  void update(X&& values, std::size_t block = 1) {
    detail::Update none;
    exchange<ferry_halo_update>(values, none, block);
  }

  /// The same with the ghosts in a container of their own, which is resized.
  template <class X, class Ghosts, class = detail::IfContainer<Ghosts>>
  void update(const X& owned, Ghosts&& ghosts, std::size_t block = 1) {
    if constexpr (detail::is_sequence<X> && detail::is_sequence<Ghosts>) {
      const auto* from = checked("the owned values", owned, owned_count_, block);
      detail::Update none;
      call<ferry_halo_update>(from, detail::resized(ghosts, ghost_count_ * block).data(), none,
                              block);
    } else {
      detail::refuse_unless_sequence<X>();
    }
  }

  /// Combines the ghosts into their owners' values, in rank order. The ghosts do not change.
  template <class X, class Op = Sum, class = std::enable_if_t<!detail::is_container<Op>>>
  void accumulate(X&& values, Op op = {}, std::size_t block = 1) {
    exchange<ferry_halo_accumulate>(values, op, block);
  }

  /// The same with the ghosts in a container of their own.
  template <class X, class Ghosts, class Op = Sum, class = detail::IfContainer<Ghosts>>
  void accumulate(X&& owned, const Ghosts& ghosts, Op op = {}, std::size_t block = 1) {
    if constexpr (detail::is_sequence<X> && detail::is_sequence<Ghosts>) {
      call<ferry_halo_accumulate>(checked("the ghost values", ghosts, ghost_count_, block),
                                  checked("the owned values", owned, owned_count_, block), op,
                                  block);
    } else {
      detail::refuse_unless_sequence<X>();
    }
  }

  /// Begins `update`. Pass `std::move(values)`, or lend them with `Span(values)`.
  template <class X>
  PendingHalo<detail::Bare<X>> begin_update(X&& values, std::size_t block = 1) {
    return begin<ferry_halo_begin_update>(std::forward<X>(values), detail::Update(), block);
  }

  /// Begins `accumulate`. The owners' values are combined with the ghosts in `wait`.
  template <class X, class Op = Sum>
  PendingHalo<detail::Bare<X>, Op> begin_accumulate(X&& values, Op op = {}, std::size_t block = 1) {
    return begin<ferry_halo_begin_accumulate>(std::forward<X>(values), std::move(op), block);
  }

 private:
  template <class X>
  static auto checked(const char* what, X& values, std::size_t count, std::size_t block)
      -> decltype(detail::items_of(values).data()) {
    const auto items = detail::items_of(values);
    std::size_t needed = 0;
    if (__builtin_mul_overflow(count, block, &needed) || items.size() != needed) {
      throw_wrong_size(what, items.size(), count, block);
    }
    return items.data();
  }

  [[noreturn]] static void throw_wrong_size(const char* what, std::size_t size, std::size_t count,
                                            std::size_t block) {
    throw Error(FERRY_ERR_ARGUMENT, std::string(what) + " have " + std::to_string(size) +
                                        " elements, but the halo plan needs " +
                                        std::to_string(block) + " for each of " +
                                        std::to_string(count) + " indices");
  }

  template <auto Function, class From, class To, class Op>
  void call(const From* from, To* to, Op& op, std::size_t block) {
    if constexpr (!std::is_same_v<From, To>) {
      detail::refuse_result<To>();
    } else if constexpr (std::is_same_v<Op, detail::Update>) {
      check(Function(get(), from, to, detail::count_of(block), detail::type_of<To>()));
    } else if constexpr (detail::combines<To, Op>) {
      const detail::Reduction how = detail::reduction_of<To>(block, op);
      check(Function(get(), from, to, how.count, how.type, how.op));
    } else {
      detail::refuse_operation<Op>();
    }
  }

  template <auto Function, class X, class Op>
  void exchange(X& values, Op& op, std::size_t block) {
    if constexpr (detail::is_sequence<X>) {
      auto* owned = checked("the values", values, size(), block);
      auto* ghosts = owned + owned_count_ * block;
      if constexpr (std::is_same_v<Op, detail::Update>) {
        call<Function>(owned, ghosts, op, block);
      } else {
        call<Function>(ghosts, owned, op, block);
      }
    } else {
      detail::refuse_unless_sequence<X>();
    }
  }

  template <auto Function, class X, class Op>
  PendingHalo<detail::Bare<X>, Op> begin(X&& values, Op op, std::size_t block) {
    if constexpr (std::is_lvalue_reference_v<X> &&
                  (detail::is_resizable<X> || detail::is_value<X>)) {
      detail::refuse_borrowing<X>();
    }
    return {
        get(), std::forward<X>(values), owned_count_ * block, std::move(op),
        [this, block](auto& kept, Op& kept_op) { this->exchange<Function>(kept, kept_op, block); }};
  }

  std::unique_ptr<ferry_halo, detail::ReleaseHalo> handle_;
  std::size_t owned_count_ = 0;
  std::size_t ghost_count_ = 0;
};

}  // namespace ferry

#endif
