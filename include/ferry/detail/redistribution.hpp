// Sorts and partitions, which replace the contents of a container.
#ifndef FERRY_DETAIL_REDISTRIBUTION_HPP
#define FERRY_DETAIL_REDISTRIBUTION_HPP

#include <ferry.h>

#include <cstdint>
#include <ferry/detail/access.hpp>
#include <ferry/detail/order.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace ferry::detail {

/// The default order: the elements' `<`, or for numbers the library's own.
struct Ascending {
  template <class T>
  auto operator()(const T& a, const T& b) const -> decltype(a < b) {
    return a < b;
  }
};

/// Calls `call(order)` with the C ABI's form of `less`.
template <class T, class Less, class Call>
void with_order(Less& less, const Call& call) {
  if constexpr (!std::is_invocable_r_v<bool, Less&, const T&, const T&>) {
    refuse_operation<Less>();
  } else if constexpr (std::is_same_v<Less, Ascending> && IsNumericKey<T>::value) {
    call(nullptr);
  } else {
    const ferry_order order = order_of<T>(less);
    call(&order);
  }
}

/// Returns the `Out` that `call(in, sink)` fills from the elements of `x`.
template <class Out, class X, class Call>
Out produce(const X& x, const Call& call) {
  Out out{};
  if constexpr (is_sequence<X> && is_resizable<Out>) {
    auto place_it = [&out](int /*source*/, ferry_view& view) { place(out, view); };
    const ferry_sink sink = sink_of(place_it);
    call(view_of(x), &sink);
  } else {
    refuse_unless_resizable_sequence<X>();
  }
  return out;
}

/// Replaces `x` with what `call(in, sink)` fills. An error leaves `x` as it was.
template <class X, class Call>
void replace(X& x, const Call& call) {
  if constexpr (is_sequence<X> && is_resizable<X>) {
    x = produce<X>(x, call);
  } else {
    refuse_unless_resizable_sequence<X>();
  }
}

/// Global indices and weights as the C ABI takes them. Other integer types are copied.
class Integers {
 public:
  template <class X>
  explicit Integers(const X& x) {
    if constexpr (!is_sequence<X> || !std::is_integral_v<Element<X>>) {
      refuse_unless_integers<X>();
    } else if constexpr (std::is_same_v<Element<X>, std::int64_t>) {
      borrowed_ = Span<const std::int64_t>(items_of(x).data(), items_of(x).size());
    } else {
      copy_.reserve(items_of(x).size());
      for (const auto value : items_of(x)) {
        copy_.push_back(count_of(value));
      }
    }
  }

  [[nodiscard]] const std::int64_t* data() const {
    return copy_.empty() ? borrowed_.data() : copy_.data();
  }
  [[nodiscard]] std::size_t size() const { return borrowed_.size() + copy_.size(); }

 private:
  Span<const std::int64_t> borrowed_{nullptr, 0};
  std::vector<std::int64_t> copy_;
};

}  // namespace ferry::detail

#endif
