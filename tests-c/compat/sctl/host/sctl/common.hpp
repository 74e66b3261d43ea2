// A stand-in for SCTL's basic types. Errors throw here, so that tests can read them.
#pragma once

#include <cstdint>
#include <stdexcept>

#define SCTL_NAMESPACE sctl
// clang-format off
// NOLINTNEXTLINE(bugprone-macro-parentheses): a header name
#define SCTL_INCLUDE(file) <sctl/file>
// clang-format on
#define SCTL_UNUSED(x) (void)(x)
#define SCTL_ERROR(text) throw std::runtime_error(text)
#define SCTL_ASSERT_MSG(holds, text) ::sctl::require(holds, text)

namespace sctl {

using Integer = long;
using Long = std::int64_t;

inline void require(bool holds, const char* text) {
  if (!holds) {
    SCTL_ERROR(text);
  }
}

#ifdef SCTL_MEMDEBUG
/// Like SCTL's, it checks each access and never converts to a pointer.
template <class T>
class ConstIterator {
 public:
  ConstIterator() = default;
  ConstIterator(const T* first, Long count)
      : at_(reinterpret_cast<const char*>(first)), begin_(at_), end_(at_ + count * kSize) {}
  template <class Other>
  explicit ConstIterator(const ConstIterator<Other>& other)
      : at_(other.at_), begin_(other.begin_), end_(other.end_) {}

  const T& operator[](Long index) const {
    const Long offset = at_ - begin_ + index * kSize;
    require(offset >= 0 && offset + kSize <= end_ - begin_, "access out of bounds");
    return *reinterpret_cast<const T*>(begin_ + offset);
  }
  ConstIterator operator+(Long count) const {
    ConstIterator moved = *this;
    moved.at_ += count * kSize;
    return moved;
  }
  Long operator-(const ConstIterator& other) const { return (at_ - other.at_) / kSize; }

 private:
  template <class Other>
  friend class ConstIterator;

  static constexpr Long kSize = sizeof(T);
  const char* at_ = nullptr;
  const char* begin_ = nullptr;
  const char* end_ = nullptr;
};

template <class T>
class Iterator : public ConstIterator<T> {
 public:
  Iterator() = default;
  Iterator(T* first, Long count) : ConstIterator<T>(first, count) {}
  template <class Other>
  explicit Iterator(const ConstIterator<Other>& other) : ConstIterator<T>(other) {}

  T& operator[](Long index) const { return const_cast<T&>(ConstIterator<T>::operator[](index)); }
  Iterator operator+(Long count) const { return Iterator(ConstIterator<T>::operator+(count)); }
};

template <class T>
Iterator<T> Ptr2Itr(T* first, Long count) {
  return {first, count};
}
#else
template <class T>
using ConstIterator = const T*;
template <class T>
using Iterator = T*;

template <class T>
Iterator<T> Ptr2Itr(T* first, Long /*count*/) {
  return first;
}
#endif

}  // namespace sctl
