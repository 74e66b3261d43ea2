// Conversions between SCTL's vectors and those that GoogleTest can compare and print.
#ifndef FERRY_TESTS_SCTL_VECTORS_HPP
#define FERRY_TESTS_SCTL_VECTORS_HPP

#include <gtest/gtest.h>

#include <sctl/comm.hpp>
#include <vector>

namespace sctl {

using Longs = std::vector<Long>;

inline Vector<Long> make(Longs values) {
  const auto count = static_cast<Long>(values.size());
  return {count, Ptr2Itr<Long>(values.data(), count), true};
}

inline Longs values(const Vector<Long>& items) {
  Longs result;
  for (Long i = 0; i < items.Dim(); ++i) {
    result.push_back(items[i]);
  }
  return result;
}

}  // namespace sctl

#endif
