// The data of the case being run. Every side of a case works on the same memory.
#pragma once

#include <ferry.h>

#include <any>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

namespace ferry {
class Comm;
}

namespace bench {

using Values = std::vector<double>;
using Lists = std::vector<Values>;

struct Element {
  std::string_view name;
  ferry_type type;
  MPI_Datatype datatype;
  void (*store)(void* data, std::size_t index, unsigned value);
};

/// `double` comes first.
const std::vector<Element>& elements();

/// A well-mixed word that depends only on its arguments.
std::uint64_t noise(std::uint64_t seed, std::uint64_t index);

[[noreturn]] void fail(const char* reason);

inline void must(ferry_status status) {
  if (status != FERRY_OK) {
    fail(ferry_last_error());
  }
}

/// Where each rank's block lies in a packed buffer, as MPI and as Ferry count.
struct Layout {
  std::vector<int> counts, offsets;
  std::vector<std::int64_t> wide_counts, wide_offsets;  // Offsets end with the total.

  void assign(int ranks, int (*count_of)(int count, int rank), int count);
  /// Sets `offsets` from `counts`, and returns the total.
  int pack();
};

class Job {
 public:
  explicit Job(const ferry::Comm& ranks);

  /// Forgets the last case. `block` is the number of elements that one rank sends to another.
  void begin(const Element& new_element, int block, std::uint64_t new_seed);
  /// Fills `in` and provides `out`, for these numbers of elements.
  void use_buffers(std::size_t in_count, std::size_t out_count);
  /// Fills `items` with a block.
  void use_items();
  /// Fills `items` with `blocks` blocks, and `parts` with the same values.
  void use_parts(int blocks, int block);

  /// Zeroes or empties every output.
  void clear_outputs();
  /// Frees every output, so that the next call writes to newly allocated memory.
  void renew_outputs();
  /// Rewrites every cache line of the inputs, and reads every one of the outputs.
  void touch();
  /// Collective. A hash of all ranks' outputs, laid end to end.
  [[nodiscard]] std::uint64_t digest() const;

  [[nodiscard]] bool is_root() const { return rank == root; }
  /// The root's input, or another rank's output.
  [[nodiscard]] void* in_or_out() const { return is_root() ? in : out; }
  [[nodiscard]] void* at(void* data, std::int64_t index) const {
    return static_cast<char*>(data) + index * type.size;
  }

  /// Ranks form pairs, whose two members take turns to send. An odd rank out does nothing.
  template <class Send, class Receive>
  void in_pairs(Send send, Receive receive) const {
    if (peer < size) {
      (rank ^ root) % 2 == 0 ? static_cast<void>(send()) : static_cast<void>(receive());
    }
  }

  /// Room for a request that `wait_all` completes.
  MPI_Request* request() { return &requests_[pending_++]; }
  void wait_all() {
    MPI_Waitall(pending_, requests_.data(), MPI_STATUSES_IGNORE);
    pending_ = 0;
  }

  const ferry::Comm& cpp;
  const ferry_comm* comm;
  MPI_Comm mpi;
  int rank, size, peer;
  bool collectives_on_lane;

  int root = 0;           // Moves on after each call.
  std::size_t calls = 0;  // Counts the timed calls.
  int count = 0;
  std::uint64_t seed = 0;
  ferry_type type{};
  MPI_Datatype datatype{};

  void* in = nullptr;
  Values items;
  Lists parts;
  std::map<int, Values> outbox;

  void* out = nullptr;
  Values received;
  Lists received_parts;
  std::map<int, Values> inbox;

  // Scratch space, which a careful caller would keep between calls.
  Layout sent, arriving;
  Values packed;
  std::vector<ferry_part> part_views;
  std::vector<ferry_view> views;
  std::any state;  // Whatever else one operation needs.

 private:
  struct Free {
    void operator()(void* memory) const;
  };
  template <class Visit>
  void each_output(Visit visit) const;

  const Element* element_ = nullptr;
  std::vector<std::uint64_t> in_words_, out_words_;  // Never shrink: new pages are slow.
  std::size_t in_size_ = 0, out_size_ = 0;           // In words.
  std::unique_ptr<void, Free> fresh_out_;
  std::vector<MPI_Request> requests_;
  int pending_ = 0;
};

}  // namespace bench
