// What this process holds, as Linux and the allocator count it.
#ifndef FERRY_TESTS_MODEL_USAGE_HPP
#define FERRY_TESTS_MODEL_USAGE_HPP

#include <dirent.h>
#include <malloc.h>

#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <string>

namespace model {

inline constexpr std::int64_t kMiB = 1 << 20;

inline std::int64_t status_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.rfind(field, 0) == 0) {
      return std::stoll(line.substr(field.size())) * 1024;
    }
  }
  throw std::runtime_error("/proc/self/status has no " + field);
}

/// How far the resident memory rose above its start while `work` ran.
template <class Work>
std::int64_t peak_growth(Work work) {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
  const std::int64_t before = status_bytes("VmRSS:");
  work();
  return status_bytes("VmHWM:") - before;
}

inline std::int64_t heap_bytes() {
  const struct mallinfo2 info = mallinfo2();
  return static_cast<std::int64_t>(info.uordblks + info.hblkhd);
}

inline int open_files() {
  DIR* folder = opendir("/proc/self/fd");
  if (folder == nullptr) {
    throw std::runtime_error("cannot list /proc/self/fd");
  }
  int files = 0;
  while (readdir(folder) != nullptr) {
    ++files;
  }
  closedir(folder);
  return files;
}

inline int lane_mappings() {
  std::ifstream maps("/proc/self/maps");
  int mappings = 0;
  for (std::string line; std::getline(maps, line);) {
    mappings += static_cast<int>(line.find("memfd:ferry") != std::string::npos);
  }
  return mappings;
}

}  // namespace model

#endif
