// Compares each operation with a serial model, on seeded inputs of many shapes.
#include <array>
#include <functional>
#include <random>

#include "calls.hpp"

namespace calls {
namespace {

/// One seed's input. Every rank draws the same.
class Case {
 public:
  explicit Case(unsigned seed) : seed_(seed), random_(seed) {
    const std::size_t tiny = below(ranks() + 1);
    total_ = is_large() ? 40000 + below(30000) : (seed % 3 == 0 ? tiny : below(3000));
  }

  [[nodiscard]] std::size_t total() const { return total_; }
  [[nodiscard]] const ferry_threads* threads() const {
    return seed_ % 2 == 0 ? &kThreeThreads : nullptr;
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }

  /// Everything on one rank, or random parts of which many are empty.
  Starts layout() {
    if (below(4) == 0) {
      return all_on(below(ranks()), total_);
    }
    Starts starts{0, total_};
    while (starts.size() <= ranks()) {
      starts.push_back(below(3) == 0 ? starts[below(starts.size())] : below(total_ + 1));
    }
    std::sort(starts.begin(), starts.end());
    return starts;
  }

  /// Uniform, repeated, equal, clustered or ordered keys.
  Longs keys() {
    const std::size_t shape = is_large() ? seed_ / 2 % 2 * 3 : below(6);
    Longs keys = count_up(total_);
    for (Long& key : keys) {
      const auto word = static_cast<Long>(random_());
      const std::array<Long, 6> shapes{word, word % 9, 5, word >> below(64), key, -key};
      key = shapes.at(shape);
    }
    return keys;
  }

  Longs splitters(const Longs& keys) {
    Longs splitters(ranks());
    for (Long& splitter : splitters) {
      splitter = keys.empty() ? 0 : keys[below(keys.size())];
    }
    return sorted(splitters);
  }

  Longs permutation() {
    Longs index = count_up(total_);
    std::shuffle(index.begin(), index.end(), random_);
    return index;
  }

 private:
  /// Large enough for threads and for the radix sort's splits.
  [[nodiscard]] bool is_large() const { return seed_ < 4; }

  unsigned seed_;
  std::mt19937_64 random_;
  std::size_t total_ = 0;
};

void for_each_case(const std::function<void(Case&)>& check) {
  const unsigned first = ranks() > 4 ? 2 : 0;
  for (unsigned seed = first; seed < (ranks() > 8 ? 12U : 28U); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Case input(seed);
    check(input);
  }
}

bool belongs_here(Long key, const Longs& splitters) {
  return (rank() == 0 || splitters[rank()] <= key) && (is_last() || key < splitters[rank() + 1]);
}

Longs keys_for_here(const Longs& keys, const Longs& splitters) {
  Longs here;
  std::copy_if(keys.begin(), keys.end(), std::back_inserter(here),
               [&](Long key) { return belongs_here(key, splitters); });
  return here;
}

/// Ascending order: built in, by single comparisons, or by batches.
const ferry_order* any_order(Case& input) {
  static const std::less<> less;
  static const ferry_order batched = ferry::detail::order_of<Long>(less);
  static const ferry_order single{batched.less, nullptr, batched.context, 0};
  const std::array<const ferry_order*, 3> orders{nullptr, &single, &batched};
  return orders.at(input.below(orders.size()));
}

Longs permuted(const Longs& values, const Longs& index, std::size_t width = 1) {
  Longs result;
  for (const Long position : index) {
    for (std::size_t value = 0; value < width; ++value) {
      result.push_back(values.at(static_cast<std::size_t>(position) * width + value));
    }
  }
  return result;
}

TEST(Property, PartitionByWeight) {
  for_each_case([](Case& input) {
    const Longs values = count_up(input.total());
    const Starts starts = input.layout();
    EXPECT_EQ(by_weight(mine(values, starts), nullptr, input.threads()).value(),
              mine(values, even(input.total())));

    const std::size_t heaviest = std::size_t{1} << input.below(40);
    Longs weights(input.total());
    for (Long& weight : weights) {
      weight = static_cast<Long>(input.below(2) * input.below(heaviest));
    }
    const Long total = std::accumulate(weights.begin(), weights.end(), Long{0});
    const auto p = static_cast<Long>(ranks());
    Longs want;
    Long before = 0;
    for (std::size_t i = 0; i < values.size(); before += weights[i++]) {
      const Long owner = total == 0 ? 0 : std::min(p - 1, ((before + 1) * p - 1) / total);
      if (owner == static_cast<Long>(rank())) {
        want.push_back(values[i]);
      }
    }
    EXPECT_EQ(
        by_weight(mine(values, starts), mine(weights, starts).data(), input.threads()).value(),
        want);
  });
}

TEST(Property, PartitionByCount) {
  for_each_case([](Case& input) {
    const std::size_t width = 1 + input.below(4);
    const Longs values = count_up(input.total() * width);
    const Starts before = input.layout();
    const Starts after = input.layout();
    const auto wanted = static_cast<Long>(after[rank() + 1] - after[rank()]);
    EXPECT_EQ(by_count(mine(values, before, width), wanted, input.threads()).value(),
              mine(values, after, width));
  });
}

TEST(Property, PartitionBySplitter) {
  for_each_case([](Case& input) {
    Longs keys = input.keys();
    const Starts starts = input.layout();
    for (std::size_t r = 0; r < ranks(); ++r) {
      std::sort(keys.data() + starts[r], keys.data() + starts[r + 1]);
    }
    const Longs splitters = input.splitters(keys);
    EXPECT_EQ(by_splitter(mine(keys, starts), splitters[rank()], any_order(input)).value(),
              keys_for_here(keys, splitters));
  });
}

TEST(Property, SortAndItsIndex) {
  for_each_case([](Case& input) {
    const Longs keys = input.keys();
    const Longs in_order = sorted(keys);
    const Longs own = mine(keys, input.layout());
    const Longs splitters = input.splitters(keys);
    const Longs even_part = mine(in_order, even(keys.size()));
    const auto expect_index = [&](const Longs& index, const Longs& want) {
      EXPECT_EQ(permuted(keys, index), want);
      EXPECT_EQ(sorted(joined(index)), count_up(keys.size()));
    };
    for (const ferry_order* order : {static_cast<const ferry_order*>(nullptr), any_order(input)}) {
      EXPECT_EQ(sort(own, order, input.threads()).value(), even_part);
      if (input.below(2) == 0) {
        expect_index(sort_index<Long>(own, order, nullptr, input.threads()).value(), even_part);
      } else {
        expect_index(sort_index(own, order, &splitters[rank()], input.threads()).value(),
                     keys_for_here(in_order, splitters));
      }
    }
  });
}

TEST(Property, ScatterForwardAndReverse) {
  for_each_case([](Case& input) {
    const std::size_t width = 1 + input.below(4);
    const Longs values = count_up(input.total() * width, 1000);
    const Longs index = input.permutation();
    const Longs moved = permuted(values, index, width);
    const Starts old_layout = input.layout();
    const Starts index_layout = input.layout();
    const Starts moved_layout = input.below(2) == 0 ? index_layout : input.layout();
    const Longs own_index = mine(index, index_layout);
    const auto wanted = static_cast<Long>(old_layout[rank() + 1] - old_layout[rank()]);

    EXPECT_EQ(forward(mine(values, old_layout, width), own_index, input.threads()).value(),
              mine(moved, index_layout, width));
    EXPECT_EQ(reverse(mine(moved, moved_layout, width), own_index, wanted, input.threads()).value(),
              mine(values, old_layout, width));
  });
}

}  // namespace
}  // namespace calls
