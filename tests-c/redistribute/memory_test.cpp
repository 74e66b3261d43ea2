// Scratch space is at most twice the larger of input and output, plus 32 bytes for an index entry.
#include <array>
#include <fstream>
#include <functional>
#include <random>

#include "calls.hpp"

namespace calls {
namespace {

constexpr std::size_t kCount = 300000;
constexpr std::size_t kIndexAllowance = 32 * kCount;
/// For MPI's and the lane's buffers, which do not grow with the input.
constexpr std::size_t kFixedAllowance = std::size_t{2} << 20U;

using Record = std::array<Long, 8>;

std::size_t status_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) {
  }
  std::size_t kilobytes = 0;
  status >> kilobytes;
  return 1024 * kilobytes;
}

/// How far resident memory rises during `operation`, apart from its output.
std::size_t scratch_of(const std::function<std::size_t()>& operation) {
  operation();
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
  const std::size_t before = status_bytes("VmRSS:");
  const std::size_t output = operation();
  const std::size_t rise = status_bytes("VmHWM:") - before;
  EXPECT_GT(rise + kFixedAllowance, output) << "the peak is not being measured";
  return rise - std::min(rise, output);
}

template <class T>
std::size_t bytes(const Outcome<T>& outcome) {
  EXPECT_EQ(outcome.status, FERRY_OK) << outcome.error;
  return outcome.items.size() * sizeof(T);
}

TEST(Memory, ScratchStaysWithinItsBound) {
  std::mt19937_64 random(rank());
  std::vector<Record> records(kCount);
  Longs keys;
  for (Record& record : records) {
    record[0] = keys.emplace_back(static_cast<Long>(random()));
  }
  auto less = [](const Record& left, const Record& right) { return left[0] < right[0]; };
  const ferry_order order = ferry::detail::order_of<Record>(less);
  const Longs index = sort_index(keys).value();
  const std::size_t for_keys = 2 * kCount * sizeof(Long) + kFixedAllowance;
  const std::size_t for_records = 2 * kCount * sizeof(Record) + kFixedAllowance;

  EXPECT_LE(scratch_of([&] { return bytes(sort(keys)); }), for_keys);
  EXPECT_LE(scratch_of([&] { return bytes(sort(records, &order, &kThreeThreads)); }), for_records);
  EXPECT_LE(scratch_of([&] { return bytes(sort_index(keys)); }), for_keys + kIndexAllowance);
  EXPECT_LE(scratch_of([&] { return bytes(sort_index(records, &order)); }),
            for_records + kIndexAllowance);
  EXPECT_LE(scratch_of([&] { return bytes(forward(records, index)); }),
            for_records + kIndexAllowance);
  EXPECT_LE(scratch_of([&] { return bytes(reverse(records, index, 0)); }),
            for_records + kIndexAllowance);
  EXPECT_LE(scratch_of([&] { return bytes(by_weight(keys, index.data())); }), kFixedAllowance);
}

}  // namespace
}  // namespace calls
