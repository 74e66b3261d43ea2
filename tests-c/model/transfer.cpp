#include "transfer.hpp"

#include <array>

#include "buffer.hpp"

namespace model {
namespace {

bool fits(const Message& sent, const Blocks& blocks, const Transfer& receiver) {
  const Message& awaited = receiver.message;
  const bool typeless = blocks.empty() || (sent.shape != FERRY_LIST && sent.rows == 0);
  const bool makes_room = sent.shape == FERRY_LIST || receiver.verb == Verb::kPeekAndReceive ||
                          (receiver.by_sink && receiver.verb != Verb::kCollectRanges);
  return sent.shape == awaited.shape && (typeless || alike(sent.type, awaited.type)) &&
         (makes_room || (sent.rows <= awaited.rows && sent.cols <= awaited.cols));
}

}  // namespace

std::string describe(const Transfer& call) {
  const std::array verbs{"send",    "share",          "distribute", "distribute_ranges",
                         "receive", "peek + receive", "collect",    "collect_ranges"};
  const std::array shapes{"scalar", "sequence", "matrix", "list"};
  const Message& message = call.message;
  return std::string(verbs.at(static_cast<std::size_t>(call.verb))) + " " +
         shapes.at(message.shape) + " of " + std::to_string(message.rows) + " x " +
         std::to_string(message.cols) + " " + describe(message.type) + ", peer " +
         std::to_string(call.peer) + ", padding " + std::to_string(call.padding) +
         (call.by_sink ? "" : ", no sink");
}

Message random_message(Random& random, int max_power, bool may_be_list) {
  Message message;
  message.shape = random.below(may_be_list ? 4U : 3U);
  message.type = random.pick(kTypes);
  message.seed = random.next();
  if (message.shape != FERRY_SCALAR) {
    message.rows = (random.magnitude(max_power) + message.type.size - 1) / message.type.size;
  }
  if (message.shape == FERRY_MATRIX) {
    message.cols = random.magnitude(9);
    message.rows = (message.rows + message.cols) / (message.cols + 1);
  }
  return message;
}

bool sends(const Transfer& call) { return call.verb < Verb::kReceive; }

std::vector<int> peers(const Transfer& call, int rank, int ranks) {
  if (call.verb == Verb::kSend || call.verb == Verb::kReceive ||
      call.verb == Verb::kPeekAndReceive) {
    return {call.peer};
  }
  std::vector<int> others;
  for (int peer = 0; peer < ranks; ++peer) {
    if (peer != rank) {
      others.push_back(peer);
    }
  }
  return others;
}

Blocks contents(const Transfer& sender, int from, int to) {
  const Message& message = sender.message;
  const std::uint64_t seed = pair_seed(message.seed, from, sender.verb == Verb::kShare ? 0 : to);
  Blocks columns(message.cols);
  for (std::size_t column = 0; column < columns.size(); ++column) {
    columns[column] = noise(seed + column, message.rows * message.type.size);
  }
  return message.shape == FERRY_LIST ? cut_into_parts(columns[0], message.type, seed) : columns;
}

Expected expected(const Transfer& receiver, const std::vector<const Transfer*>& senders, int rank,
                  int ranks) {
  const std::vector<int> sources = peers(receiver, rank, ranks);
  Blocks blocks;
  for (std::size_t i = 0; i < senders.size(); ++i) {
    Blocks sent = senders[i] == nullptr ? Blocks{} : contents(*senders[i], sources[i], rank);
    if (senders[i] == nullptr || !fits(senders[i]->message, sent, receiver)) {
      return std::nullopt;
    }
    for (Bytes& block : sent) {
      if (receiver.verb == Verb::kCollectRanges) {
        block.resize(receiver.message.rows * receiver.message.type.size, kUnwritten);
      }
      blocks.push_back(std::move(block));
    }
  }
  return blocks;
}

std::string fault_in(const ferry_comm* comm, const Transfer& call) {
  const int rank = ferry_comm_rank(comm);
  const int ranks = ferry_comm_size(comm);
  const Transfer sender{Verb::kSend, call.message};
  const std::vector<const Transfer*> senders(sends(call) ? 0 : peers(call, rank, ranks).size(),
                                             &sender);
  const Outcome outcome = perform(comm, call);
  const std::string found = fault(outcome, expected(call, senders, rank, ranks));
  return found.empty() ? found : describe(call) + ": " + found;
}

}  // namespace model
