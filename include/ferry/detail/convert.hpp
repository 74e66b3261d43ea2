// Conversions from C++ to the C ABI that the shims and the C++ API share. C++11.
#ifndef FERRY_DETAIL_CONVERT_HPP
#define FERRY_DETAIL_CONVERT_HPP

#include <ferry.h>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace ferry {
namespace detail {

template <class T>
struct IsComplex : std::false_type {};
template <class T>
struct IsComplex<std::complex<T>> : std::is_floating_point<T> {};

template <class T>
constexpr std::uint32_t kind_of() {
  return std::is_same<T, bool>::value       ? FERRY_BOOL
         : std::is_floating_point<T>::value ? FERRY_FLOAT
         : IsComplex<T>::value              ? FERRY_COMPLEX
         : !std::is_integral<T>::value      ? FERRY_OPAQUE
         : std::is_signed<T>::value         ? FERRY_SIGNED
                                            : FERRY_UNSIGNED;
}

template <class T>
constexpr ferry_type type_of() {
  return ferry_type{kind_of<typename std::remove_cv<T>::type>(), sizeof(T), 0};
}

#if defined(FERRY_HAS_MPI)
/// `ferry_mpi_type` without the call, which would show in a small message's time.
inline ferry_type mpi_type(MPI_Datatype datatype) {
#if FERRY_MPI_FAMILY == 1
  return ferry_type{FERRY_MPI_DATATYPE, 0, reinterpret_cast<std::uintptr_t>(datatype)};
#else
  return ferry_type{FERRY_MPI_DATATYPE, 0, static_cast<std::uintptr_t>(datatype)};
#endif
}
#endif

constexpr ferry_op builtin_op(std::uint32_t kind) { return ferry_op{kind, nullptr, nullptr}; }

/// An operation that calls `combine(left, right)`, which must outlive it.
template <class T, class Combine>
ferry_op callback_op(Combine& combine) {
  const ferry_combine each = [](void* context, const void* left, void* right, std::int64_t count) {
    const T* lower = static_cast<const T*>(left);
    T* upper = static_cast<T*>(right);
    for (std::int64_t i = 0; i < count; ++i) {
      upper[i] = (*static_cast<Combine*>(context))(lower[i], upper[i]);
    }
  };
  return ferry_op{FERRY_CALLBACK, each, &combine};
}

/// A size past 2^63 turns negative, which Ferry refuses.
template <class Size>
constexpr std::int64_t count_of(Size size) {
  return static_cast<std::int64_t>(size);
}

/// Views serve both directions, so they drop `const`. Ferry never writes what it sends.
template <class T>
void* address_of(const T* data) {
  return const_cast<T*>(data);
}

template <class T>
ferry_view scalar_view(const T* value) {
  return ferry_view{address_of(value), type_of<T>(), FERRY_SCALAR, 1, 1, 1};
}

template <class T>
ferry_view sequence_view(const T* data, std::size_t count) {
  return ferry_view{address_of(data), type_of<T>(), FERRY_SEQUENCE, count_of(count), 1, 0};
}

template <class T>
ferry_view matrix_view(const T* data, std::size_t rows, std::size_t cols, std::size_t stride) {
  return ferry_view{address_of(data), type_of<T>(),   FERRY_MATRIX,
                    count_of(rows),   count_of(cols), count_of(stride)};
}

template <class T>
ferry_part part_of(const T* data, std::size_t count) {
  return ferry_part{address_of(data), count_of(count)};
}

/// A sink that calls `place(source, view)`, which must outlive it. Exceptions pass through Ferry.
template <class Place>
ferry_sink sink_of(Place& place) {
  const auto call = [](void* context, int source, ferry_view* view) -> bool {
    (*static_cast<Place*>(context))(source, *view);
    return true;
  };
  return ferry_sink{call, &place};
}

/// A sink that calls `place(parts, count)`, which must outlive it.
template <class Place>
ferry_parts_sink parts_sink_of(Place& place) {
  const auto call = [](void* context, ferry_part* parts, std::int64_t count) -> bool {
    (*static_cast<Place*>(context))(parts, static_cast<std::size_t>(count));
    return true;
  };
  return ferry_parts_sink{call, &place};
}

/// Resizes a `std::vector` or string whose contents are about to be overwritten. They zero new
/// memory, so the huge-page advice has to come between allocating and resizing.
template <class Container>
void resize_for_overwrite(Container& items, std::size_t count) {
  if (count > items.capacity()) {
    Container fresh(items.get_allocator());
    fresh.reserve(count);
    ferry_prepare_buffer(address_of(fresh.data()), count * sizeof(*fresh.data()));
    items.swap(fresh);
  }
  items.resize(count);
}

struct ReleaseComm {
  void operator()(ferry_comm* comm) const { ferry_comm_release(comm); }
};

}  // namespace detail
}  // namespace ferry

#endif
