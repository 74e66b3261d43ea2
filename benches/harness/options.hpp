#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace bench {

enum class Mode : std::uint8_t { kTime, kCheck, kCount, kLatePeer, kList, kHelp };

struct Options {
  Mode mode = Mode::kTime;
  std::vector<std::string> only;
  std::vector<std::string> interfaces{"c", "cpp", "boost"};
  std::vector<std::size_t> sizes;
  std::size_t min_size = 0;
  std::size_t max_size = std::numeric_limits<std::size_t>::max();
  std::string element = "double";
  std::uint64_t seed = 1;
  int rounds = 7;
  std::size_t rows = 25;
  bool quick = false;
  bool fresh = false;
  bool touch = false;
  bool noise = false;
  bool strict = false;
  std::string csv;
};

extern const char* const kUsage;

/// Throws std::invalid_argument, which names the option at fault.
Options parse_options(int argc, char** argv);

}  // namespace bench
