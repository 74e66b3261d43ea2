// One rank's framed call as plain data: it can be drawn at random, run, and predicted.
#ifndef FERRY_TESTS_MODEL_TRANSFER_HPP
#define FERRY_TESTS_MODEL_TRANSFER_HPP

#include <ferry.h>

#include <cstdint>
#include <string>
#include <vector>

#include "outcome.hpp"
#include "random.hpp"
#include "values.hpp"

namespace model {

enum class Verb {
  kSend,
  kShare,
  kDistribute,
  kDistributeRanges,
  kReceive,
  kPeekAndReceive,
  kCollect,
  kCollectRanges,
};

/// What a sender sends, and what a receiver believes will come.
struct Message {
  std::uint32_t shape = FERRY_SEQUENCE;
  ferry_type type = kByte;
  std::int64_t rows = 1;
  std::int64_t cols = 1;
  std::uint64_t seed = 0;
};

struct Transfer {
  Verb verb = Verb::kSend;
  Message message;
  int peer = 0;
  std::int64_t padding = 0;  ///< Elements between the columns of a matrix.
  bool by_sink = true;       ///< Otherwise the receiver brings room for `message`.
};

std::string describe(const Transfer& call);

/// Below 2^`max_power` bytes. Only single sends and receives take lists.
Message random_message(Random& random, int max_power, bool may_be_list);

bool sends(const Transfer& call);

/// The ranks that the call sends to or receives from, in order.
std::vector<int> peers(const Transfer& call, int rank, int ranks);

/// A column a block, or a part a block.
Blocks contents(const Transfer& sender, int from, int to);

/// The serial model. `senders` has the matching call of each peer, or null if there is none.
Expected expected(const Transfer& receiver, const std::vector<const Transfer*>& senders, int rank,
                  int ranks);

Outcome perform(const ferry_comm* comm, const Transfer& call);

/// Runs a call whose peers hold the same message. Empty if the result is the model's.
std::string fault_in(const ferry_comm* comm, const Transfer& call);

}  // namespace model

#endif
