#pragma once
#include <initializer_list>
#include <valarray>

namespace belfem {
/// Resizing loses the contents, as on both of BELFEM's backends.
template <class T>
class Vector {
 public:
  Vector() = default;
  Vector(std::size_t length, const T& value) : items_(value, length) {}
  Vector(std::initializer_list<T> values) : items_(values) {}
  std::size_t length() const { return items_.size(); }
  void set_size(std::size_t length) { items_.resize(length); }
  void set_size(std::size_t length, const T& value) { items_.resize(length, value); }
  T* data() { return length() == 0 ? nullptr : &items_[0]; }
  const T* data() const { return length() == 0 ? nullptr : &items_[0]; }
  std::valarray<T>& vector_data() { return items_; }
  T& operator()(std::size_t i) { return items_[i]; }
  const T& operator()(std::size_t i) const { return items_[i]; }

 private:
  std::valarray<T> items_;
};
}  // namespace belfem
