// The traits that tell Ferry where a type keeps its data.
#ifndef FERRY_ADAPTER_HPP
#define FERRY_ADAPTER_HPP

#include <array>
#include <cstddef>
#include <ferry/detail/convert.hpp>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace ferry {
namespace detail {

template <class Void, template <class> class Expression, class X>
inline constexpr bool detect = false;
template <template <class> class Expression, class X>
inline constexpr bool detect<std::void_t<Expression<X>>, Expression, X> = true;

/// Whether `Expression<X>` is a valid type.
template <template <class> class Expression, class X>
inline constexpr bool has = detect<void, Expression, X>;

template <class X>
using ContainerMembers = std::enable_if_t<
    std::is_same_v<decltype(*std::declval<X&>().data()), decltype(*std::declval<X&>().begin())>,
    decltype(std::declval<X&>().size())>;
template <class X>
using ResizeMember = decltype(std::declval<X&>().resize(std::size_t{}));
template <class X>
using AllocatorMembers = decltype(X(std::declval<X&>().get_allocator()).capacity());
template <class X>
using ColsMember = decltype(std::declval<X&>().cols());
template <class X>
using StridesMember = decltype(std::declval<X&>().strides());

/// Matrices and strided views also have `data()` and `size()`, but may have gaps.
template <class X>
inline constexpr bool is_standard_container =
    has<ContainerMembers, X> && !has<ColsMember, X> && !has<StridesMember, X>;

template <class X, bool = is_standard_container<X>>
struct StandardAdapter {};

template <class X>
struct StandardAdapter<X, true> {
  template <class Items>
  static auto data(Items& items) {
    return items.data();
  }

  static auto size(const X& items) { return items.size(); }

  template <class Items, class = ResizeMember<Items>>
  static void resize(Items& items, std::size_t size) {
    if constexpr (has<AllocatorMembers, Items>) {
      resize_for_overwrite(items, size);
    } else {
      items.resize(size);
    }
  }
};

}  // namespace detail

/// Specialise this for a container or matrix. Types like `std::vector` need nothing.
///
/// A sequence has the static functions `data(x)`, `size(x)` and, if it can, `resize(x, size)`.
/// A column-major matrix has `data(x)`, `rows(x)`, `cols(x)`, if it can `resize(x, rows, cols)`,
/// and if it is padded `stride(x)`: the elements from one column to the next.
/// `data` is called with both `X&` and `const X&`.
template <class X, class Enable = void>
struct Adapter : detail::StandardAdapter<X> {};

namespace detail {

template <class X>
using AdaptedData = decltype(Adapter<X>::data(std::declval<X&>()));

}  // namespace detail

/// Whether `T` travels as its bytes. Specialise this as `std::true_type` for a type of fixed size
/// that holds no pointer, but is not trivially copyable or looks like a container.
template <class T>
struct IsValue : std::bool_constant<std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> &&
                                    !std::is_array_v<T> && !detail::has<detail::AdaptedData, T> &&
                                    !detail::has<detail::ContainerMembers, T>> {};
template <class T, std::size_t N>
struct IsValue<std::array<T, N>> : IsValue<T> {};
template <class First, class Second>
struct IsValue<std::pair<First, Second>> : std::conjunction<IsValue<First>, IsValue<Second>> {};
template <class T>
struct IsValue<std::initializer_list<T>> : std::false_type {};

}  // namespace ferry

#endif
