// A small stand-in for netgen's table with rows of different lengths.
#ifndef FERRY_TESTS_NETGEN_TABLE_HPP
#define FERRY_TESTS_NETGEN_TABLE_HPP

#include <core/array.hpp>

#include <vector>

namespace ngcore {

template <class T>
class DynamicTable {
 public:
  explicit DynamicTable(int rows = 0) : rows_(rows) {}
  DynamicTable(const Array<int>& lengths, bool set_size) : rows_(lengths.Size()) {
    for (std::size_t row = 0; set_size && row < rows_.size(); ++row) {
      rows_[row].resize(lengths[row]);
    }
  }

  std::size_t Size() const { return rows_.size(); }
  void Add(std::size_t row, const T& value) { rows_[row].push_back(value); }
  FlatArray<T> operator[](std::size_t row) { return {rows_[row].size(), rows_[row].data()}; }

 private:
  std::vector<std::vector<T>> rows_;
};

}  // namespace ngcore

#endif
