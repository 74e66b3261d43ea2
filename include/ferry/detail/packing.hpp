// Turns an object into a sequence of bytes and back, where the C ABI has no form for it:
// a vector of matrices, say, or one list for each rank.
#ifndef FERRY_DETAIL_PACKING_HPP
#define FERRY_DETAIL_PACKING_HPP

#include <ferry.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ferry/detail/access.hpp>
#include <vector>

namespace ferry::detail {

using Packed = std::vector<std::byte>;

/// Leads the bytes, so that a receiver which expects another type gets an error.
template <class X>
constexpr std::uint64_t signature_of() {
  constexpr std::uint64_t shapes = 4;
  if constexpr (is_matrix<X>) {
    return signature_of<Element<X>>() * shapes + FERRY_MATRIX;
  } else if constexpr (is_container<X>) {
    return signature_of<Element<X>>() * shapes + FERRY_SEQUENCE;
  } else {
    constexpr std::uint64_t kinds = 8;
    return (sizeof(X) * kinds + kind_of<X>()) * shapes + FERRY_SCALAR;
  }
}

/// Calls `visit(span)` for the extents and values of `x`, in the order in which they are packed.
template <class X, class Visit>
void for_each_packed(const X& x, const Visit& visit) {
  if constexpr (is_viewable<X>) {
    const ferry_view view = view_of(x);
    visit(items_of(view.rows));
    visit(items_of(view.cols));
    for_each_run(x, visit);
  } else {
    const std::uint64_t size = items_of(x).size();
    visit(items_of(size));
    for (const auto& item : items_of(x)) {
      for_each_packed(item, visit);
    }
  }
}

template <class X>
Packed pack(const X& x) {
  const std::uint64_t signature = signature_of<X>();
  std::size_t size = sizeof signature;
  for_each_packed(x, [&](auto run) { size += run.size() * sizeof(run[0]); });
  Packed packed;
  packed.reserve(size);
  const auto append = [&](auto run) {
    const auto* first = static_cast<const std::byte*>(static_cast<const void*>(run.data()));
    packed.insert(packed.end(), first, first + run.size() * sizeof(run[0]));
  };
  append(items_of(signature));
  for_each_packed(x, append);
  return packed;
}

class Unpacker {
 public:
  explicit Unpacker(const Packed& packed) : next_(packed.data()), left_(packed.size()) {}

  template <class X>
  void read_whole(X& x) {
    if (number<std::uint64_t>() != signature_of<X>()) {
      refuse();
    }
    read(x);
  }

 private:
  [[noreturn]] static void refuse() {
    throw Error(
        FERRY_ERR_MISMATCH,
        "the sender's containers differ from the receiver's in depth, shape or element type");
  }

  template <class T>
  void fill(Span<T> run) {
    const std::size_t bytes = run.size() * sizeof(T);
    if (bytes > left_) {
      refuse();
    }
    if (bytes > 0) {
      std::memcpy(static_cast<void*>(run.data()), next_, bytes);
    }
    next_ += bytes;
    left_ -= bytes;
  }

  template <class T>
  T number() {
    T value = 0;
    fill(items_of(value));
    return value;
  }

  template <class X>
  void read(X& x) {
    if constexpr (is_viewable<X>) {
      ferry_view view{};
      view.rows = number<std::int64_t>();
      view.cols = number<std::int64_t>();
      place(x, view);
      for_each_run(x, [this](auto run) { this->fill(run); });
    } else {
      for (auto& item : resized(x, number<std::uint64_t>())) {
        read(item);
      }
    }
  }

  const std::byte* next_;
  std::size_t left_;
};

template <class X>
void unpack(const Packed& packed, X& x) {
  Unpacker(packed).read_whole(x);
}

template <class Xs>
std::vector<Packed> pack_each(const Xs& xs) {
  std::vector<Packed> packed;
  packed.reserve(items_of(xs).size());
  for (const auto& x : items_of(xs)) {
    packed.push_back(pack(x));
  }
  return packed;
}

template <class Xs>
void unpack_each(const std::vector<Packed>& packed, Xs& xs) {
  const auto items = resized(xs, packed.size());
  for (std::size_t i = 0; i < packed.size(); ++i) {
    unpack(packed[i], items[i]);
  }
}

}  // namespace ferry::detail

#endif
