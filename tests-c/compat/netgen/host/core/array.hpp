// A small stand-in for netgen's arrays.
#ifndef FERRY_TESTS_NETGEN_ARRAY_HPP
#define FERRY_TESTS_NETGEN_ARRAY_HPP

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <memory>

namespace ngcore {

template <class T, class TI = std::size_t>
class FlatArray {
 public:
  FlatArray() = default;
  FlatArray(std::size_t size, T* data) : size_(size), data_(data) {}
  FlatArray(const FlatArray&) = default;
  /// The host's copies elements, which the shim must never do by accident.
  FlatArray& operator=(const FlatArray&) = delete;
  ~FlatArray() = default;

  std::size_t Size() const { return size_; }
  T* Data() const { return data_; }
  T& operator[](TI index) const { return data_[index]; }

 protected:
  std::size_t size_ = 0;
  T* data_ = nullptr;
};

template <class T, class TI = std::size_t>
class Array : public FlatArray<T, TI> {
 public:
  Array() = default;
  explicit Array(std::size_t size) { SetSize(size); }
  Array(std::initializer_list<T> values) : Array(values.size()) {
    std::copy(values.begin(), values.end(), this->data_);
  }

  void SetSize0() { this->size_ = 0; }

  void SetSize(std::size_t size) {
    if (size > capacity_) {
      std::unique_ptr<T[]> grown(new T[size]);
      std::copy_n(this->data_, this->size_, grown.get());
      storage_ = std::move(grown);
      this->data_ = storage_.get();
      capacity_ = size;
    }
    this->size_ = size;
  }

 private:
  std::unique_ptr<T[]> storage_;
  std::size_t capacity_ = 0;
};

template <class T, int kInlineSize>
class ArrayMem : public Array<T> {};

}  // namespace ngcore

#endif
