// A pointer and a count.
#ifndef FERRY_SPAN_HPP
#define FERRY_SPAN_HPP

#include <cstddef>
#include <type_traits>
#include <utility>

namespace ferry {

/// Lends contiguous elements to a call: a raw array, or part of a container.
template <class T>
class Span {
 public:
  Span(T* data, std::size_t size) : data_(data), size_(size) {}

  template <class Container, class = decltype(std::declval<Container&>().data()),
            class = std::enable_if_t<!std::is_same_v<std::remove_cv_t<Container>, Span>>>
  explicit Span(Container& items) : Span(items.data(), static_cast<std::size_t>(items.size())) {}

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] T* end() const { return data_ + size_; }
  T& operator[](std::size_t index) const { return data_[index]; }

 private:
  T* data_;
  std::size_t size_;
};

template <class Container>
Span(Container& items) -> Span<std::remove_pointer_t<decltype(items.data())>>;

}  // namespace ferry

#endif
