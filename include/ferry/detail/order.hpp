// Turns a C++ comparison into an order for the C ABI. C++11.
#ifndef FERRY_DETAIL_ORDER_HPP
#define FERRY_DETAIL_ORDER_HPP

#include <ferry.h>

#include <cstddef>
#include <type_traits>

namespace ferry {
namespace detail {

/// Whether Ferry knows the order of `T` itself, so that a null order selects it.
template <class T>
struct IsNumericKey
    : std::integral_constant<bool, std::is_arithmetic<T>::value && sizeof(T) <= sizeof(double)> {};

template <class T, class Less>
bool less_one(void* context, const void* left, const void* right) {
  return static_cast<bool>(
      (*static_cast<Less*>(context))(*static_cast<const T*>(left), *static_cast<const T*>(right)));
}

template <class T, class Less>
inline void less_by_steps(void* context, const void* left, std::size_t left_step, const void* right,
                          std::size_t right_step, std::size_t count, bool* __restrict results) {
  for (std::size_t i = 0; i < count; ++i) {
    results[i] = less_one<T, Less>(context, static_cast<const char*>(left) + i * left_step,
                                   static_cast<const char*>(right) + i * right_step);
  }
}

/// The loop is here, and not in Ferry, so that the compiler can inline the comparison. Most calls
/// compare with one pivot, which it can then keep in registers.
template <class T, class Less>
void less_each(void* context, const void* left, std::size_t left_step, const void* right,
               std::size_t right_step, std::size_t count, bool* results) {
  if (right_step == 0) {
    less_by_steps<T, Less>(context, left, left_step, right, 0, count, results);
  } else {
    less_by_steps<T, Less>(context, left, left_step, right, right_step, count, results);
  }
}

/// An order that calls `less(left, right)`, which must outlive it. Exceptions pass through Ferry.
template <class T, class Less>
ferry_order order_of(Less& less) {
  void* context = const_cast<typename std::remove_const<Less>::type*>(&less);
  return ferry_order{less_one<T, Less>, less_each<T, Less>, context, alignof(T)};
}

}  // namespace detail
}  // namespace ferry

#endif
