#pragma once
#include <algorithm>
#include <vector>

namespace belfem {
/// Column-major. Columns are padded to a multiple of MATRIX_PADDING: Blaze pads, Armadillo does
/// not. The allocation never shrinks.
template <class T>
class Matrix {
 public:
  std::size_t n_rows() const { return rows_; }
  std::size_t n_cols() const { return cols_; }
  std::size_t spacing() const { return (rows_ + kPadding - 1) / kPadding * kPadding; }
  void set_size(std::size_t rows, std::size_t cols) {
    rows_ = rows;
    cols_ = cols;
    items_.assign(std::max(items_.size(), spacing() * cols), T());
  }
  T* data() { return items_.data(); }
  const T* data() const { return items_.data(); }
  T& operator()(std::size_t row, std::size_t col) { return items_[col * spacing() + row]; }

 private:
  static constexpr std::size_t kPadding = MATRIX_PADDING;
  std::vector<T> items_;
  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
};
}  // namespace belfem
