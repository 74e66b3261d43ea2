// Memory for Ferry to write into, which shows afterwards whether it wrote anywhere else.
#ifndef FERRY_TESTS_MODEL_BUFFER_HPP
#define FERRY_TESTS_MODEL_BUFFER_HPP

#include <ferry.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "values.hpp"

namespace model {

inline constexpr unsigned char kUnwritten = 0xa5;

/// Blocks of elements with `gap` elements after each, and a fence at both ends.
class Buffer {
 public:
  Buffer() = default;

  Buffer(std::vector<std::int64_t> counts, ferry_type type, std::int64_t gap = 0,
         bool reversed = false)
      : counts_(std::move(counts)), offsets_(counts_.size()), width_(type.size), gap_(gap) {
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      const std::size_t block = reversed ? counts_.size() - 1 - i : i;
      offsets_[block] = length_;
      length_ += counts_[block] + gap;
    }
    bytes_.assign(length_ * width_ + 2 * kFence, kUnwritten);
  }

  static Buffer holding(const Blocks& blocks, ferry_type type, std::int64_t gap = 0,
                        bool reversed = false) {
    std::vector<std::int64_t> counts(blocks.size());
    for (std::size_t block = 0; block < blocks.size(); ++block) {
      counts[block] = static_cast<std::int64_t>(blocks[block].size() / type.size);
    }
    Buffer buffer(std::move(counts), type, gap, reversed);
    for (std::size_t block = 0; block < blocks.size(); ++block) {
      buffer.write(block, blocks[block]);
    }
    return buffer;
  }

  /// Null if there is no room at all, as callers with nothing to move may pass.
  unsigned char* data() { return length_ == 0 ? nullptr : &bytes_[kFence]; }
  unsigned char* data(std::size_t block) {
    return counts_[block] == 0 ? nullptr : &bytes_[start(block)];
  }
  [[nodiscard]] const std::vector<std::int64_t>& counts() const { return counts_; }
  [[nodiscard]] const std::vector<std::int64_t>& offsets() const { return offsets_; }

  std::vector<ferry_part> parts() {
    std::vector<ferry_part> parts(counts_.size());
    for (std::size_t block = 0; block < parts.size(); ++block) {
      parts[block] = {data(block), counts_[block]};
    }
    return parts;
  }

  void write(std::size_t block, const Bytes& values) {
    std::copy(values.begin(), values.end(), bytes_.begin() + start(block));
  }

  [[nodiscard]] Blocks blocks() const {
    Blocks blocks(counts_.size());
    for (std::size_t block = 0; block < blocks.size(); ++block) {
      blocks[block].assign(bytes_.begin() + start(block), bytes_.begin() + end(block));
    }
    return blocks;
  }

  [[nodiscard]] bool written_outside_blocks() const {
    bool written =
        !bytes_.empty() && (is_written(0, kFence) || is_written(kFence + length_ * width_, kFence));
    for (std::size_t block = 0; block < counts_.size(); ++block) {
      written = written || is_written(end(block), gap_ * width_);
    }
    return written;
  }

  bool operator==(const Buffer& other) const { return bytes_ == other.bytes_; }

 private:
  static constexpr std::int64_t kFence = 48;

  [[nodiscard]] std::int64_t start(std::size_t block) const {
    return kFence + offsets_[block] * width_;
  }
  [[nodiscard]] std::int64_t end(std::size_t block) const {
    return start(block) + counts_[block] * width_;
  }
  [[nodiscard]] bool is_written(std::int64_t first, std::int64_t length) const {
    return std::count(&bytes_[first], &bytes_[first] + length, kUnwritten) != length;
  }

  std::vector<std::int64_t> counts_;
  std::vector<std::int64_t> offsets_;
  std::int64_t width_ = 1;
  std::int64_t gap_ = 0;
  std::int64_t length_ = 0;
  Bytes bytes_;
};

/// A sink that makes room for whatever parts arrive.
struct PartsRoom {
  ferry_type type;
  Buffer buffer;

  ferry_parts_sink sink() {
    const auto place = [](void* context, ferry_part* parts, std::int64_t count) {
      auto& room = *static_cast<PartsRoom*>(context);
      std::vector<std::int64_t> counts(count);
      std::transform(parts, parts + count, counts.begin(), [](auto part) { return part.count; });
      room.buffer = Buffer(std::move(counts), room.type, 1);
      std::copy_n(room.buffer.parts().begin(), count, parts);
      return true;
    };
    return {place, this};
  }
};

}  // namespace model

#endif
