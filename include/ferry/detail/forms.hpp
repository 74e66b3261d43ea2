// Sorts a user's type into the forms that Ferry knows, and refuses the rest.
#ifndef FERRY_DETAIL_FORMS_HPP
#define FERRY_DETAIL_FORMS_HPP

#include <cstddef>
#include <ferry/adapter.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace ferry::detail {

template <class X>
using Bare = std::remove_cv_t<std::remove_reference_t<X>>;

template <class X>
using AdaptedSize = decltype(Adapter<X>::size(std::declval<const X&>()));
template <class X>
using AdaptedCols = decltype(Adapter<X>::cols(std::declval<const X&>()));
template <class X>
using AdaptedStride = decltype(Adapter<X>::stride(std::declval<const X&>()));
template <class X>
using AdaptedResize = decltype(Adapter<X>::resize(std::declval<X&>(), std::size_t{}));
template <class X>
using AdaptedReshape =
    decltype(Adapter<X>::resize(std::declval<X&>(), std::size_t{}, std::size_t{}));

template <class X, bool = has<AdaptedData, X>>
struct ElementOf {
  using Type = X;
};
template <class X>
struct ElementOf<X, true> {
  using Type = std::remove_cv_t<std::remove_pointer_t<AdaptedData<X>>>;
};

/// What a container holds. Any other type is its own element.
template <class X>
using Element = typename ElementOf<Bare<X>>::Type;

template <class X>
inline constexpr bool is_value = IsValue<Bare<X>>::value;

template <class X>
inline constexpr bool is_container = has<AdaptedSize, Bare<X>> && !has<AdaptedCols, Bare<X>>;

template <class X>
inline constexpr bool is_resizable = has<AdaptedResize, Bare<X>>;

/// A container of values. `std::array` is both this and a value.
template <class X>
inline constexpr bool is_sequence = is_container<X>&& is_value<Element<X>>;

template <class X>
inline constexpr bool is_matrix = has<AdaptedCols, Bare<X>>&& is_value<Element<X>>;

/// One run of memory, with no shape but its length.
template <class X>
inline constexpr bool is_flat = is_sequence<X> || (is_value<X> && !is_matrix<X>);

/// What one `ferry_view` describes.
template <class X>
inline constexpr bool is_viewable = is_flat<X> || is_matrix<X>;

/// A container of sequences, such as a vector of strings.
template <class X>
inline constexpr bool is_list = is_container<X> && !is_sequence<X> && is_sequence<Element<X>>;

template <class X>
constexpr bool is_supported() {
  if constexpr (is_container<X>) {
    return is_supported<Element<X>>();
  } else {
    return is_viewable<X>;
  }
}

template <class X>
struct OwnedOf {
  using Type = std::conditional_t<is_container<X> && !is_resizable<X> && !is_value<X>,
                                  std::vector<Element<X>>, X>;
};
template <class Char, class Traits>
struct OwnedOf<std::basic_string_view<Char, Traits>> {
  using Type = std::basic_string<Char, Traits>;
};
template <class T, std::size_t N>
struct OwnedOf<T[N]> {  // NOLINT(*-avoid-c-arrays): lets the call reach its compile error
  using Type = T*;
};

/// The type that a result like `X` is returned in: `X`, unless that only points at its elements.
template <class X>
using Owned = typename OwnedOf<Bare<X>>::Type;

/// The type that several containers like `X` are joined in.
template <class X>
using Joined = std::conditional_t<is_resizable<Owned<X>>, Owned<X>, std::vector<Element<X>>>;

// Each of these ends an `if constexpr` chain, so that its message is the compiler's only error.

template <class>
inline constexpr bool never = false;

template <class X>
void refuse_type() {
  static_assert(never<X>,
                "ferry: unsupported type; use a trivially copyable value, a contiguous container "
                "or ferry::Span, or specialise ferry::Adapter");
}

template <class X>
void refuse_unless_sequence() {
  static_assert(never<X>,
                "ferry: this call takes a contiguous container of trivially copyable values");
}

template <class X>
void refuse_unless_resizable_sequence() {
  static_assert(never<X>, "ferry: this call takes a resizable, contiguous container of values");
}

template <class X>
void refuse_unless_integers() {
  static_assert(never<X>, "ferry: indices and weights are a contiguous container of integers");
}

template <class X>
void refuse_borrowing() {
  static_assert(never<X>,
                "ferry: the exchange owns its values until wait(); pass std::move(values), or lend "
                "them with ferry::Span(values)");
}

template <class X>
void refuse_unless_flat() {
  static_assert(never<X>, "ferry: this call takes a value or a contiguous container of values");
}

template <class X>
void refuse_unless_viewable() {
  static_assert(never<X>, "ferry: this call takes a value, a container of values or a matrix");
}

template <class X>
void refuse_result() {
  static_assert(never<X>, "ferry: the result's type does not match what this call delivers");
}

template <class Op>
void refuse_operation() {
  static_assert(never<Op>, "ferry: the operation cannot be applied to two elements of this type");
}

}  // namespace ferry::detail

#endif
