// Argument lists for the C ABI.
#ifndef FERRY_DETAIL_FEW_HPP
#define FERRY_DETAIL_FEW_HPP

#include <ferry.h>

#include <array>
#include <cstddef>
#include <ferry/detail/access.hpp>
#include <vector>

namespace ferry::detail {

/// A growing list that stays on the stack while it is short: next to a small exchange on the
/// lane, one allocation is a measurable cost.
template <class T>
class Few {  // NOLINT(*-member-init): only the first `size_` items are read
 public:
  void push_back(const T& item) {
    if (size_ < short_.size()) {
      short_[size_++] = item;
      return;
    }
    if (long_.empty()) {
      long_.assign(short_.begin(), short_.end());
    }
    long_.push_back(item);
    ++size_;
  }

  [[nodiscard]] T* data() {
    if (size_ == 0) {
      return nullptr;
    }
    return long_.empty() ? short_.data() : long_.data();
  }

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::size_t size_ = 0;
  std::vector<T> long_;
  std::array<T, 32> short_;
};

template <class List>
Few<ferry_part> parts_of(const List& list) {
  Few<ferry_part> parts;
  for (const auto& sequence : items_of(list)) {
    parts.push_back(part_of(items_of(sequence).data(), items_of(sequence).size()));
  }
  return parts;
}

}  // namespace ferry::detail

#endif
