#include "harness/table.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "harness/operation.hpp"

namespace bench {

void Table::print() const {
  std::vector<std::size_t> widths(rows_.front().size(), 1);
  for (const Row& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  const auto print_row = [&](const Row& row, char padding) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      std::string cell = column < row.size() ? row[column] : "";
      cell.resize(widths[column], padding);
      std::printf("| %s ", cell.c_str());
    }
    std::puts("|");
  };
  std::puts("");
  print_row(rows_.front(), ' ');
  print_row({}, '-');
  std::for_each(rows_.begin() + 1, rows_.end(), [&](const Row& row) { print_row(row, ' '); });
  std::fflush(stdout);
}

std::string fixed(double value, int decimals) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*f", decimals, value);
  return text.data();
}

std::string time_text(double seconds) {
  if (seconds < 1e-5) {
    return fixed(seconds * 1e9, 0) + " ns";
  }
  return seconds < 1e-2 ? fixed(seconds * 1e6, 1) + " us" : fixed(seconds * 1e3, 1) + " ms";
}

std::string size_text(std::size_t bytes) {
  if (bytes == 0 || bytes % kKiB != 0) {
    return std::to_string(bytes) + " B";
  }
  return bytes % kMiB == 0 ? std::to_string(bytes / kMiB) + " MiB"
                           : std::to_string(bytes / kKiB) + " KiB";
}

}  // namespace bench
