// Aligned Markdown tables, which read well in a terminal and paste into the docs.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace bench {

class Table {
 public:
  using Row = std::vector<std::string>;

  explicit Table(Row heading) : rows_{std::move(heading)} {}
  void add(Row row) { rows_.push_back(std::move(row)); }
  void print() const;

 private:
  std::vector<Row> rows_;
};

std::string fixed(double value, int decimals);
std::string time_text(double seconds);
std::string size_text(std::size_t bytes);

}  // namespace bench
