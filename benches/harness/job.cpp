#include "harness/job.hpp"

#include <ferry/ferry.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace bench {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);
constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kPatternWords = 4099;
constexpr int kSpareRequests = 64;

template <class T>
Element element(std::string_view name, MPI_Datatype datatype) {
  const auto store = [](void* data, std::size_t index, unsigned value) {
    const auto converted = static_cast<T>(value);
    std::memcpy(static_cast<char*>(data) + index * sizeof(T), &converted, sizeof(T));
  };
  return {name, ferry::detail::type_of<T>(), datatype, store};
}

std::size_t words_for(std::size_t bytes) { return (bytes + kWord - 1) / kWord; }

void grow(std::vector<std::uint64_t>& words, std::size_t count) {
  if (count > words.size()) {
    words = {};
    words.resize(count);
  }
}

void rewrite(void* data, std::size_t words) {
  auto* bytes = static_cast<volatile char*>(data);
  for (std::size_t i = 0; i < words * kWord; i += kCacheLine) {
    bytes[i] = bytes[i];
  }
}

}  // namespace

const std::vector<Element>& elements() {
  static const std::vector<Element> all{
      element<double>("double", MPI_DOUBLE), element<float>("float", MPI_FLOAT),
      element<std::int64_t>("int64", MPI_INT64_T), element<std::int32_t>("int32", MPI_INT32_T),
      element<std::uint8_t>("uint8", MPI_UINT8_T)};
  return all;
}

// SplitMix64.
std::uint64_t noise(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t word = seed + (index + 1) * 0x9E3779B97F4A7C15U;
  word = (word ^ (word >> 30U)) * 0xBF58476D1CE4E5B9U;
  word = (word ^ (word >> 27U)) * 0x94D049BB133111EBU;
  return word ^ (word >> 31U);
}

void fail(const char* reason) {
  std::fprintf(stderr, "bench: %s\n", reason);
  ferry_abort(EXIT_FAILURE);
  std::abort();
}

void Layout::assign(int ranks, int (*count_of)(int count, int rank), int count) {
  counts.resize(ranks);
  offsets.resize(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    counts[rank] = count_of(count, rank);
  }
  const int total = pack();
  wide_counts.assign(counts.begin(), counts.end());
  wide_offsets.assign(offsets.begin(), offsets.end());
  wide_offsets.push_back(total);
}

int Layout::pack() {
  int total = 0;
  for (std::size_t rank = 0; rank < counts.size(); ++rank) {
    offsets[rank] = total;
    total += counts[rank];
  }
  return total;
}

void Job::Free::operator()(void* memory) const { ::operator delete(memory); }

Job::Job(const ferry::Comm& ranks)
    : cpp(ranks),
      comm(ranks.get()),
      mpi(ranks.mpi()),
      rank(ranks.rank()),
      size(ranks.size()),
      peer(rank ^ 1),
      collectives_on_lane(ranks.lane().collectives),
      requests_(2 * size + kSpareRequests) {}

void Job::begin(const Element& new_element, int block, std::uint64_t new_seed) {
  element_ = &new_element;
  type = new_element.type;
  datatype = new_element.datatype;
  count = block;
  seed = new_seed;
  root = 0;
  state.reset();
  items.clear();
  parts.clear();
  outbox.clear();
  use_buffers(0, 0);
  const auto whole_block = [](int elements, int /*rank*/) { return elements; };
  sent.assign(size, whole_block, 0);
  arriving.assign(size, whole_block, 0);
}

void Job::use_buffers(std::size_t in_count, std::size_t out_count) {
  in_size_ = words_for(in_count * type.size);
  out_size_ = words_for(out_count * type.size);
  grow(in_words_, in_size_);
  grow(out_words_, out_size_);
  in = in_words_.data();
  out = out_words_.data();
  fresh_out_.reset();

  // Whole numbers whose sum over the ranks fits a byte are exact in every type and order.
  const auto bound = static_cast<unsigned>(std::max(2, UINT8_MAX / size));
  const std::size_t pattern = std::min(in_size_, kPatternWords);
  const std::uint64_t own_seed = noise(seed, rank);
  for (std::size_t i = 0; i < pattern * kWord / type.size; ++i) {
    element_->store(in, i, static_cast<unsigned>(noise(own_seed, i) % bound));
  }
  for (std::size_t done = pattern; done < in_size_; done += pattern) {
    std::copy_n(in_words_.data(), std::min(pattern, in_size_ - done), &in_words_[done]);
  }
}

void Job::use_items() { use_parts(0, count); }

void Job::use_parts(int blocks, int block) {
  const std::uint64_t own_seed = noise(seed, rank);
  items.resize(static_cast<std::size_t>(std::max(blocks, 1)) * block);
  for (std::size_t i = 0; i < items.size(); ++i) {
    items[i] = static_cast<double>(noise(own_seed, i) >> 11U);
  }
  for (std::ptrdiff_t part = 0; part < blocks; ++part) {
    parts.emplace_back(items.begin() + part * block, items.begin() + (part + 1) * block);
  }
}

void Job::clear_outputs() {
  fresh_out_.reset();
  out = out_words_.data();
  std::fill_n(out_words_.begin(), out_size_, 0);
  received.clear();
  for (Values& part : received_parts) {
    part.clear();
  }
  inbox.clear();
}

void Job::renew_outputs() {
  if (out_size_ != 0) {
    fresh_out_.reset();
    fresh_out_.reset(::operator new(out_size_* kWord));
    out = fresh_out_.get();
  }
  received = Values();
  received_parts = Lists();
  inbox.clear();
}

template <class Visit>
void Job::each_output(Visit visit) const {
  visit(out, out_size_);
  visit(received.data(), received.size());
  for (const Values& part : received_parts) {
    visit(part.data(), part.size());
  }
  for (const auto& [source, message] : inbox) {
    visit(message.data(), message.size());
  }
}

void Job::touch() {
  each_output([](const void* data, std::size_t words) {
    const auto* bytes = static_cast<const volatile char*>(data);
    for (std::size_t i = 0; i < words * kWord; i += kCacheLine) {
      static_cast<void>(bytes[i]);
    }
  });
  rewrite(in, in_size_);
  rewrite(items.data(), items.size());
  for (Values& part : parts) {
    rewrite(part.data(), part.size());
  }
  for (auto& [destination, message] : outbox) {
    rewrite(message.data(), message.size());
  }
}

std::uint64_t Job::digest() const {
  std::uint64_t held = 0;
  each_output([&](const void* /*data*/, std::size_t words) { held += words; });
  std::uint64_t position = 0;
  MPI_Scan(&held, &position, 1, MPI_UINT64_T, MPI_SUM, mpi);
  position -= held;

  std::uint64_t sum = 0;
  each_output([&](const void* data, std::size_t words) {
    for (std::size_t i = 0; i < words; ++i) {
      std::uint64_t word = 0;
      std::memcpy(&word, static_cast<const char*>(data) + i * kWord, kWord);
      sum += noise(word, position + i);
    }
    position += words;
  });
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, mpi);
  return sum;
}

}  // namespace bench
