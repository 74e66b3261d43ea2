// Seeded choices that come out the same on every rank and with every standard library.
#ifndef FERRY_TESTS_MODEL_RANDOM_HPP
#define FERRY_TESTS_MODEL_RANDOM_HPP

#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <string>

namespace model {

/// SplitMix64.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }

  template <class Integer>
  Integer below(Integer limit) {
    return static_cast<Integer>(next() % static_cast<std::uint64_t>(limit));
  }

  bool one_in(int cases) { return below(cases) == 0; }

  template <class Items>
  auto pick(const Items& items) {
    return items[below(std::size(items))];
  }

  /// Below 2^`max_power`, with every order of magnitude as likely as any other.
  std::int64_t magnitude(int max_power) { return below(std::int64_t{1} << below(max_power + 1)); }

 private:
  std::uint64_t state_;
};

/// A seed of its own for what `from` sends to `to`.
inline std::uint64_t pair_seed(std::uint64_t seed, int from, int to) {
  return Random(Random(seed).next() + static_cast<std::uint64_t>(from) * 65536 + to).next();
}

/// Lets a run choose other seeds or more cases.
inline int number_from_environment(const char* name, int fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::stoi(text);
}

}  // namespace model

#endif
