#pragma once
#include <initializer_list>
#include <vector>

namespace belfem {
template <class T>
class Cell {
 public:
  Cell() = default;
  Cell(std::size_t size, const T& value) : items_(size, value) {}
  Cell(std::initializer_list<T> values) : items_(values) {}
  std::size_t size() const { return items_.size(); }
  void set_size(std::size_t size, const T& value) { items_.resize(size, value); }
  T* data() { return items_.data(); }
  const T* data() const { return items_.data(); }
  std::vector<T>& vector_data() { return items_; }
  const std::vector<T>& vector_data() const { return items_; }
  T& operator()(std::size_t i) { return items_.at(i); }
  const T& operator()(std::size_t i) const { return items_.at(i); }

 private:
  std::vector<T> items_;
};
}  // namespace belfem
