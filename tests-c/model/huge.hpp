// Buffers past 2 GiB. Only the pages that a test touches cost memory.
#ifndef FERRY_TESTS_MODEL_HUGE_HPP
#define FERRY_TESTS_MODEL_HUGE_HPP

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>

#include "values.hpp"

namespace model {

inline constexpr std::int64_t kPastInt = (std::int64_t{1} << 31) + 1;

class HugeBuffer {
 public:
  explicit HugeBuffer(std::int64_t bytes)
      : bytes_(bytes),
        pages_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (pages_ == MAP_FAILED) {
      throw std::bad_alloc();
    }
    madvise(pages_, bytes_, MADV_HUGEPAGE);
  }
  HugeBuffer(const HugeBuffer&) = delete;
  HugeBuffer& operator=(const HugeBuffer&) = delete;
  ~HugeBuffer() { munmap(pages_, bytes_); }

  [[nodiscard]] unsigned char* data() const { return static_cast<unsigned char*>(pages_); }

  void fill(std::uint64_t seed, std::int64_t start, std::int64_t length) const {
    const Bytes tile = noise(seed, kTile);
    for (std::int64_t done = 0; done < length; done += kTile) {
      std::memcpy(data() + start + done, tile.data(), std::min(kTile, length - done));
    }
  }

  [[nodiscard]] bool holds(std::uint64_t seed, std::int64_t start, std::int64_t length) const {
    const Bytes tile = noise(seed, kTile);
    for (std::int64_t done = 0; done < length; done += kTile) {
      if (std::memcmp(data() + start + done, tile.data(), std::min(kTile, length - done)) != 0) {
        return false;
      }
    }
    return true;
  }

 private:
  static constexpr std::int64_t kTile = 131071;  // Prime, so a misplaced chunk shows.

  std::int64_t bytes_;
  void* pages_;
};

}  // namespace model

#endif
