// Part of <ferry/compat/sctl.hpp>: from SCTL's iterators, vectors and threads to the C ABI.
#ifndef FERRY_COMPAT_SCTL_CONVERT_HPP
#define FERRY_COMPAT_SCTL_CONVERT_HPP

#include <ferry.h>
#include <omp.h>

#include <algorithm>
#include <cstddef>
#include <ferry/detail/convert.hpp>
#include <ferry/detail/order.hpp>
#include <functional>
#include <memory>
#include <type_traits>

// SCTL's other headers count on getting these two from here.
#include SCTL_INCLUDE(ompUtils.hpp)
#include SCTL_INCLUDE(vector.hpp)

namespace SCTL_NAMESPACE {
namespace ferry_shim {

inline void check(ferry_status status) {
  if (status != FERRY_OK) {
    SCTL_ERROR(ferry_last_error());
  }
}

/// Only the numbers that Ferry computes with keep their kind: `__float128` is no `long double`.
template <class T>
struct IsNumber : std::integral_constant<bool, (::ferry::detail::IsNumericKey<T>::value &&
                                                !std::is_same<T, bool>::value) ||
                                                   std::is_same<T, long double>::value> {};

template <class T>
constexpr ferry_type type_of() {
  static_assert(std::is_trivially_copyable<T>::value, "Comm moves its data as bytes");
  return IsNumber<T>::value ? ::ferry::detail::type_of<T>()
                            : ferry_type{FERRY_OPAQUE, sizeof(T), 0};
}

/// The address of `count` elements. Under SCTL_MEMDEBUG, indexing checks that they exist.
template <class It>
auto address(It first, Long count) -> decltype(&first[0]) {
  if (count <= 0) {
    return nullptr;
  }
  SCTL_UNUSED(first[count - 1]);
  return std::addressof(first[0]);
}

template <class T>
const T* address(const Vector<T>& items) {
  return address(items.begin(), items.Dim());
}

/// The address of a buffer that holds one block for each rank.
template <class It>
auto address(It first, ConstIterator<Long> counts, ConstIterator<Long> offsets, Integer ranks)
    -> decltype(&first[0]) {
  decltype(&first[0]) start = nullptr;
  for (Integer rank = 0; rank < ranks; ++rank) {
    if (counts[rank] > 0) {
      start = address(first + offsets[rank], counts[rank]) - offsets[rank];
    }
  }
  return start;
}

/// Gives Ferry `items` as its output. `ReInit` lets go of a view and leaves its memory alone.
template <class T>
ferry_sink sink_into(Vector<T>& items) {
  const auto place = [](void* context, int /*source*/, ferry_view* view) -> bool {
    Vector<T>& room = *static_cast<Vector<T>*>(context);
    room.ReInit(view->rows);
    view->data = address(room.begin(), room.Dim());
    return true;
  };
  return ferry_sink{place, &items};
}

template <class A, class B>
bool overlap(const Vector<A>& first, const Vector<B>& second) {
  const std::less<const void*> before;
  return before(address(first), address(second) + second.Dim()) &&
         before(address(second), address(first) + first.Dim());
}

/// The order of `T` by its `operator<`; null for the numbers that Ferry sorts without it.
template <class T>
const ferry_order* order_of() {
  struct Less {
    bool operator()(const T& left, const T& right) const { return static_cast<bool>(left < right); }
  };
  static const Less less{};
  static const ferry_order order = ::ferry::detail::order_of<T>(less);
  return ::ferry::detail::IsNumericKey<T>::value && IsNumber<T>::value ? nullptr : &order;
}

/// Lends Ferry this rank's OpenMP threads.
inline ferry_threads threads() {
#ifdef _OPENMP
  const auto run = [](void* /*context*/, ferry_task task, void* job, int tasks) {
#pragma omp parallel for schedule(static)
    for (int index = 0; index < tasks; ++index) {
      task(job, index);
    }
  };
  const bool can_fork = omp_get_active_level() < omp_get_max_active_levels();
  return ferry_threads{run, nullptr, can_fork ? omp_get_max_threads() : 1};
#else
  return ferry_threads{nullptr, nullptr, 1};
#endif
}

}  // namespace ferry_shim
}  // namespace SCTL_NAMESPACE

#endif
