// One rank's call of a collective as plain data: it can be drawn at random, run, and predicted.
#ifndef FERRY_TESTS_MODEL_COLLECTIVE_HPP
#define FERRY_TESTS_MODEL_COLLECTIVE_HPP

#include <ferry.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "outcome.hpp"
#include "random.hpp"
#include "values.hpp"

namespace model {

/// Who gives data to whom.
enum class Flow {
  kBarrier,
  kBroadcast,
  kGather,
  kScatter,
  kAllGather,
  kAllToAll,
  kReduce,
  kAllReduce,
  kScan,
  kExclusiveScan,
};

/// Who knows the size of a block.
enum class Sizes { kEqual, kBothSides, kSender, kReceiver, kList };

struct Form {
  const char* name;
  Flow flow;
  Sizes sizes;
};

inline constexpr std::array<Form, 21> kForms{{
    {"barrier", Flow::kBarrier, Sizes::kEqual},
    {"broadcast", Flow::kBroadcast, Sizes::kEqual},
    {"broadcast_any", Flow::kBroadcast, Sizes::kSender},
    {"broadcast_list", Flow::kBroadcast, Sizes::kList},
    {"gather", Flow::kGather, Sizes::kEqual},
    {"gather_v", Flow::kGather, Sizes::kBothSides},
    {"gather_any", Flow::kGather, Sizes::kSender},
    {"scatter", Flow::kScatter, Sizes::kEqual},
    {"scatter_v", Flow::kScatter, Sizes::kBothSides},
    {"scatter_any", Flow::kScatter, Sizes::kSender},
    {"scatter_requested", Flow::kScatter, Sizes::kReceiver},
    {"all_gather", Flow::kAllGather, Sizes::kEqual},
    {"all_gather_v", Flow::kAllGather, Sizes::kBothSides},
    {"all_gather_any", Flow::kAllGather, Sizes::kSender},
    {"all_to_all", Flow::kAllToAll, Sizes::kEqual},
    {"all_to_all_v", Flow::kAllToAll, Sizes::kBothSides},
    {"all_to_all_any", Flow::kAllToAll, Sizes::kSender},
    {"reduce", Flow::kReduce, Sizes::kEqual},
    {"all_reduce", Flow::kAllReduce, Sizes::kEqual},
    {"scan", Flow::kScan, Sizes::kEqual},
    {"exclusive_scan", Flow::kExclusiveScan, Sizes::kEqual},
}};

const Form& form_named(const std::string& name);
bool reduces(const Form& form);
bool has_root(const Form& form);

struct Collective {
  Form form = kForms[0];
  std::int64_t count = 0;  ///< Of a block. Where sizes vary, of the largest.
  ferry_type type = kInt64;
  std::uint32_t op = FERRY_SUM;
  int root = 0;
  std::uint64_t seed = 0;  ///< Decides the data and the sizes that vary.
  bool in_place = false;
  bool scattered = false;  ///< Blocks lie apart and in reverse order, where offsets allow it.
};

std::string describe(const Collective& call);

/// Blocks are below 2^`max_power` bytes.
Collective random_collective(Random& random, int ranks, int max_power);

/// Whether `to` gets data from `from`, or waits for it.
bool depends(const Collective& call, int from, int to);
std::int64_t block_count(const Collective& call, int from, int to);
Bytes block(const Collective& call, int from, int to);
Blocks list_parts(const Collective& call);

/// The serial model. `calls` has each rank's call, or null for a rank that makes none.
Expected expected(const std::vector<const Collective*>& calls, int rank);

/// Whether the calls make one well-formed collective.
bool agree(const std::vector<const Collective*>& calls);

Outcome perform(const ferry_comm* comm, const Collective& call);

/// Runs a call that is the same on all ranks. Empty if this rank's result is the model's.
std::string fault_in(const ferry_comm* comm, const Collective& call);

}  // namespace model

#endif
