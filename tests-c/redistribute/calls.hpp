// The redistribution calls on vectors. Every rank knows all input, so it can work out its result.
#ifndef FERRY_TESTS_REDISTRIBUTE_CALLS_HPP
#define FERRY_TESTS_REDISTRIBUTE_CALLS_HPP

#include <ferry.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <ferry/detail/convert.hpp>
#include <ferry/detail/order.hpp>
#include <memory>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "support/world.hpp"

namespace calls {

using Long = std::int64_t;
using Longs = std::vector<Long>;

inline std::size_t rank() { return static_cast<std::size_t>(support::world_rank()); }
inline std::size_t ranks() { return static_cast<std::size_t>(support::world_size()); }
inline bool is_last() { return rank() + 1 == ranks(); }

inline const ferry_comm* world() {
  static const std::unique_ptr<ferry_comm, ferry::detail::ReleaseComm> handle([] {
    ferry_comm* comm = nullptr;
    EXPECT_EQ(ferry_comm_world(0, &comm), FERRY_OK);
    return comm;
  }());
  return handle.get();
}

/// Where each rank's part of a global sequence starts, and where the last one ends.
using Starts = std::vector<std::size_t>;

inline Starts even(std::size_t total) {
  Starts starts;
  for (std::size_t r = 0; r <= ranks(); ++r) {
    starts.push_back(total * r / ranks());
  }
  return starts;
}

inline Starts all_on(std::size_t holder, std::size_t total) {
  Starts starts(ranks() + 1, total);
  std::fill_n(starts.begin(), holder + 1, 0);
  return starts;
}

/// This rank's part, of records that have `width` values each.
template <class T>
std::vector<T> mine(const std::vector<T>& all, const Starts& starts, std::size_t width = 1) {
  return {all.data() + starts[rank()] * width, all.data() + starts[rank() + 1] * width};
}

inline Longs count_up(std::size_t count, Long first = 0) {
  Longs values(count);
  for (Long& value : values) {
    value = first++;
  }
  return values;
}

inline void run_on_new_threads(void* /*context*/, ferry_task task, void* job, int tasks) {
  std::vector<std::thread> threads;
  threads.reserve(static_cast<std::size_t>(tasks));
  for (int index = 0; index < tasks; ++index) {
    threads.emplace_back(task, job, index);
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
}

inline constexpr ferry_threads kThreeThreads{run_on_new_threads, nullptr, 3};

template <class T>
struct Outcome {
  ferry_status status = FERRY_OK;
  std::string error;
  std::vector<T> items;

  [[nodiscard]] std::vector<T> value() const {
    EXPECT_EQ(status, FERRY_OK) << error;
    return items;
  }

  void expect_refused(const std::string& text) const {
    EXPECT_EQ(status, FERRY_ERR_ARGUMENT);
    EXPECT_NE(error.find(text), std::string::npos) << error;
  }
};

template <class Out, class Operation, class In, class... Arguments>
Outcome<Out> call(Operation operation, const ferry_threads* threads, const std::vector<In>& input,
                  Arguments... arguments) {
  Outcome<Out> outcome;
  auto place = [&](int /*source*/, ferry_view& view) {
    outcome.items.resize(static_cast<std::size_t>(view.rows));
    view.data = outcome.items.data();
  };
  const ferry_sink sink = ferry::detail::sink_of(place);
  outcome.status = operation(world(), input.data(), static_cast<Long>(input.size()),
                             ferry::detail::type_of<In>(), arguments..., &sink, threads);
  outcome.error = outcome.status == FERRY_OK ? "" : ferry_last_error();
  return outcome;
}

inline Outcome<Long> by_weight(const Longs& input, const Long* weights,
                               const ferry_threads* threads = nullptr) {
  return call<Long>(ferry_partition_by_weight, threads, input, weights);
}

inline Outcome<Long> by_count(const Longs& input, Long wanted,
                              const ferry_threads* threads = nullptr) {
  return call<Long>(ferry_partition_by_count, threads, input, wanted);
}

template <class T>
Outcome<T> by_splitter(const std::vector<T>& input, T splitter,
                       const ferry_order* order = nullptr) {
  return call<T>(ferry_partition_by_splitter, nullptr, input, order, &splitter);
}

template <class T>
Outcome<T> sort(const std::vector<T>& input, const ferry_order* order = nullptr,
                const ferry_threads* threads = nullptr) {
  return call<T>(ferry_sort, threads, input, order);
}

template <class T>
Outcome<Long> sort_index(const std::vector<T>& keys, const ferry_order* order = nullptr,
                         const T* splitter = nullptr, const ferry_threads* threads = nullptr) {
  return call<Long>(ferry_sort_index, threads, keys, order, splitter);
}

template <class T>
Outcome<T> forward(const std::vector<T>& input, const Longs& index,
                   const ferry_threads* threads = nullptr) {
  return call<T>(ferry_scatter_forward, threads, input, index.data(),
                 static_cast<Long>(index.size()));
}

template <class T>
Outcome<T> reverse(const std::vector<T>& input, const Longs& index, Long wanted,
                   const ferry_threads* threads = nullptr) {
  return call<T>(ferry_scatter_reverse, threads, input, index.data(),
                 static_cast<Long>(index.size()), wanted);
}

/// All ranks' values in rank order.
inline Longs joined(const Longs& values) {
  const auto count = static_cast<Long>(values.size());
  const ferry_type type = ferry::detail::type_of<Long>();
  Longs counts(ranks());
  EXPECT_EQ(ferry_all_gather(world(), &count, counts.data(), 1, type), FERRY_OK);
  Longs all(static_cast<std::size_t>(std::accumulate(counts.begin(), counts.end(), Long{0})));
  EXPECT_EQ(
      ferry_all_gather_v(world(), values.data(), count, all.data(), counts.data(), nullptr, type),
      FERRY_OK);
  return all;
}

inline Longs sorted(Longs values) {
  std::sort(values.begin(), values.end());
  return values;
}

}  // namespace calls

#endif
