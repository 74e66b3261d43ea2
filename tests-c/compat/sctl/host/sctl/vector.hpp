// A stand-in for SCTL's Vector: an array of its own, or a view of foreign memory.
#pragma once

#include <cstddef>
#include <sctl/common.hpp>
#include <utility>
#include <vector>

namespace sctl {

template <class T>
class Vector {
 public:
  Vector() = default;
  explicit Vector(Long dim) { ReInit(dim); }
  Vector(Long dim, Iterator<T> from, bool own_data) : first_(from), dim_(dim) {
    if (own_data) {
      ReInit(dim);
      for (Long i = 0; i < dim; ++i) {
        first_[i] = from[i];
      }
    }
  }
  Vector(const Vector& other) : Vector(other.dim_, other.first_, true) {}
  Vector& operator=(const Vector&) = delete;
  ~Vector() = default;

  void ReInit(Long dim) {
#ifdef SCTL_MEMDEBUG
    owned_ = std::vector<T>();
#endif
    owned_.resize(static_cast<std::size_t>(dim));
    first_ = Ptr2Itr<T>(owned_.data(), dim);
    dim_ = dim;
  }
  void Swap(Vector& other) {
    owned_.swap(other.owned_);
    std::swap(first_, other.first_);
    std::swap(dim_, other.dim_);
  }
  Long Dim() const { return dim_; }
  Iterator<T> begin() { return first_; }
  ConstIterator<T> begin() const { return first_; }
  T& operator[](Long index) { return first_[index]; }
  const T& operator[](Long index) const { return first_[index]; }

 private:
  std::vector<T> owned_;
  Iterator<T> first_{};
  Long dim_ = 0;
};

}  // namespace sctl
