// Containers with recognisable contents, and ways to compare them.
#pragma once
#include <gtest/gtest.h>

#include <numeric>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "commtools.hpp"

namespace belfem {

inline proc_t last_rank() { return comm_size() - 1; }
inline proc_t next_rank() { return (comm_rank() + 1) % comm_size(); }
inline proc_t previous_rank() { return (comm_rank() + last_rank()) % comm_size(); }

inline Vector<real> sample_vector(std::size_t length, int seed) {
  Vector<real> vector(length, 0.0);
  std::iota(vector.data(), vector.data() + length, seed * 1e7 + 0.5);
  return vector;
}

inline Cell<int> sample_cell(std::size_t size, int seed) {
  Cell<int> cell(size, 0);
  std::iota(cell.data(), cell.data() + size, seed * 10000000 + 1);
  return cell;
}

inline Matrix<real> sample_matrix(std::size_t rows, std::size_t cols, int seed) {
  Matrix<real> matrix;
  matrix.set_size(rows, cols);
  for (std::size_t i = 0; i < rows * cols; ++i) {
    matrix(i % rows, i / rows) = seed * 1e7 + static_cast<real>(i + 1);
  }
  return matrix;
}

template <class T>
std::vector<T> contents(const Vector<T>& vector) {
  return {vector.data(), vector.data() + vector.length()};
}

template <class T>
std::vector<T> contents(const Cell<T>& cell) {
  return cell.vector_data();
}

/// The shape, then the elements with their padding.
inline std::vector<real> contents(const Matrix<real>& matrix) {
  std::vector<real> all(matrix.data(), matrix.data() + matrix.spacing() * matrix.n_cols());
  all.insert(all.begin(), {static_cast<real>(matrix.n_rows()), static_cast<real>(matrix.n_cols())});
  return all;
}

template <class Call>
testing::AssertionResult raises(Call call, std::initializer_list<string> texts) {
  try {
    call();
  } catch (const std::runtime_error& error) {
    for (const string& text : texts) {
      if (string(error.what()).find(text) == string::npos) {
        return testing::AssertionFailure() << "'" << text << "' is not in: " << error.what();
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was raised";
}

}  // namespace belfem

#define EXPECT_RAISES(statement, ...) \
  EXPECT_TRUE(::belfem::raises([&] { statement; }, {__VA_ARGS__}))
