#pragma once

#include <string>
#include <vector>

#include "harness/goals.hpp"

namespace bench {

/// Operation, size, element type and kind of buffer.
std::string describe(const Case& one);

/// A row for each operation, and a column for each fixed size.
void print_by_size(const std::vector<Case>& cases);
void print_worst(const std::vector<Case>& cases, std::size_t rows);
void print_goals(const std::vector<Goal>& goals);
void write_csv(const std::vector<Case>& cases, std::ostream& file);

}  // namespace bench
