// Part of belfem.hpp: BELFEM's values and containers as Ferry's views.
#ifndef FERRY_COMPAT_BELFEM_CONTAINERS_HPP
#define FERRY_COMPAT_BELFEM_CONTAINERS_HPP

#include <cstddef>
#include <ferry/detail/convert.hpp>
#include <string>

#include "assert.hpp"
#include "cl_Cell.hpp"
#include "cl_Matrix.hpp"
#include "cl_Vector.hpp"

namespace belfem::on_ferry {

/// Other types raise at run time, as in BELFEM, so that a caller that never runs still compiles.
template <class T>
T* numbers(T* data) {
  if constexpr (ferry::detail::type_of<T>().kind == FERRY_OPAQUE) {
    BELFEM_ERROR(false, "%s", "Unknown datatype: only bools, characters and numbers can be sent");
  }
  return data;
}

template <class T>
ferry_view view_of(const T* data, std::size_t length) {
  return ferry::detail::sequence_view(numbers(data), length);
}

template <class T>
ferry_view view_of(const T& value) {
  return ferry::detail::scalar_view(numbers(&value));
}

inline ferry_view view_of(const std::string& text) { return view_of(text.data(), text.size()); }

template <class T>
ferry_view view_of(const Cell<T>& cell) {
  return view_of(cell.data(), cell.size());
}

template <class T>
ferry_view view_of(const Vector<T>& vector) {
  return view_of(vector.data(), vector.length());
}

template <class T>
ferry_view view_of(const Matrix<T>& matrix) {
  return ferry::detail::matrix_view(numbers(matrix.data()), matrix.n_rows(), matrix.n_cols(),
                                    matrix.spacing());
}

// `resize` keeps the memory of a container that has the right size already.

inline void resize(std::string& text, std::size_t length) {
  ferry::detail::resize_for_overwrite(text, length);
}

template <class T>
void resize(Cell<T>& cell, std::size_t length) {
  ferry::detail::resize_for_overwrite(cell.vector_data(), length);
}

template <class T>
void resize(Vector<T>& vector, std::size_t length) {
  if (vector.length() != length) {
    vector.set_size(length);
    ferry_prepare_buffer(vector.data(), length * sizeof(T));
  }
}

// `make_room` sizes a container for the message that `view` describes, and points `view` at it.

template <class Sequence>
void make_room(Sequence& sequence, ferry_view& view) {
  resize(sequence, static_cast<std::size_t>(view.rows));
  view.data = sequence.data();
}

template <class T>
void make_room(Matrix<T>& matrix, ferry_view& view) {
  const auto rows = static_cast<std::size_t>(view.rows);
  const auto cols = static_cast<std::size_t>(view.cols);
  if (matrix.n_rows() != rows || matrix.n_cols() != cols) {
    matrix.set_size(rows, cols);
    ferry_prepare_buffer(matrix.data(), matrix.spacing() * cols * sizeof(T));
  }
  view.data = matrix.data();
  view.stride = ferry::detail::count_of(matrix.spacing());
}

}  // namespace belfem::on_ferry

#endif
