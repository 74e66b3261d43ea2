#include "collective.hpp"

#include <algorithm>
#include <stdexcept>

namespace model {
namespace {

/// The seed of a block. It is the same for all receivers unless each gets its own.
std::uint64_t block_seed(const Collective& call, int from, int to) {
  const bool personal = call.form.flow == Flow::kScatter || call.form.flow == Flow::kAllToAll;
  // What a rank requests does not depend on whom it takes for the root.
  return pair_seed(call.seed, call.form.sizes == Sizes::kReceiver ? 0 : from, personal ? to : 0);
}

/// On the lane, a gather meets a gather_v or a gather_any, and so on.
bool same_operation(const Collective& left, const Collective& right) {
  const Form& form = left.form;
  const bool one_protocol = form.flow != Flow::kBroadcast && form.sizes != Sizes::kReceiver &&
                            right.form.sizes != Sizes::kReceiver;
  return form.flow == right.form.flow && (one_protocol || form.sizes == right.form.sizes) &&
         (!has_root(form) || left.root == right.root) && (!reduces(form) || left.op == right.op);
}

bool fits(const Collective& sender, int from, const Collective& receiver, int to) {
  const Form& form = receiver.form;
  if (!same_operation(sender, receiver) || form.flow == Flow::kBarrier) {
    return same_operation(sender, receiver);
  }
  const ferry_type given = sender.type;
  const ferry_type wanted = receiver.type;
  const bool types_fit = reduces(form) ? given.kind == wanted.kind && given.size == wanted.size
                                       : alike(given, wanted) || given.kind == FERRY_OPAQUE ||
                                             wanted.kind == FERRY_OPAQUE;
  return types_fit && (form.sizes == Sizes::kSender || form.sizes == Sizes::kList ||
                       block_count(sender, from, to) * given.size ==
                           block_count(receiver, from, to) * wanted.size);
}

Blocks reduction(const std::vector<const Collective*>& calls, int rank) {
  const Collective& mine = *calls[rank];
  Blocks result;
  for (int from = 0; from < static_cast<int>(calls.size()); ++from) {
    if (depends(mine, from, rank)) {
      Bytes next = block(*calls[from], from, rank);
      if (!result.empty()) {
        combine(result[0], next, mine.type, mine.op);
      }
      result = {next};
    }
  }
  for (Bytes& values : result) {
    canonicalise(values, mine.type);
  }
  return result;
}

}  // namespace

const Form& form_named(const std::string& name) {
  for (const Form& form : kForms) {
    if (name == form.name) {
      return form;
    }
  }
  throw std::invalid_argument("no collective is named " + name);
}

bool reduces(const Form& form) { return form.flow >= Flow::kReduce; }

bool has_root(const Form& form) {
  return form.flow == Flow::kBroadcast || form.flow == Flow::kGather ||
         form.flow == Flow::kScatter || form.flow == Flow::kReduce;
}

std::string describe(const Collective& call) {
  return std::string(call.form.name) + " of " + std::to_string(call.count) + " " +
         describe(call.type) + (reduces(call.form) ? ", op " + std::to_string(call.op) : "") +
         (has_root(call.form) ? ", root " + std::to_string(call.root) : "") +
         (call.in_place ? ", in place" : "") + (call.scattered ? ", scattered" : "");
}

Collective random_collective(Random& random, int ranks, int max_power) {
  Collective call;
  call.form = random.pick(kForms);
  call.type = random.pick(kTypes);
  call.count = (random.magnitude(max_power) + call.type.size - 1) / call.type.size;
  call.op = random.pick(operations_on(call.type));
  call.root = random.below(ranks);
  call.seed = random.next();
  call.in_place = random.one_in(3);
  call.scattered = random.one_in(2);
  return call;
}

bool depends(const Collective& call, int from, int to) {
  switch (call.form.flow) {
    case Flow::kBroadcast:
    case Flow::kScatter:
      return from == call.root;
    case Flow::kGather:
    case Flow::kReduce:
      return to == call.root;
    case Flow::kScan:
      return from <= to;
    case Flow::kExclusiveScan:
      return from < to;
    default:
      return true;
  }
}

std::int64_t block_count(const Collective& call, int from, int to) {
  if (call.form.sizes == Sizes::kEqual || call.form.flow == Flow::kBroadcast) {
    return call.count;
  }
  Random random(block_seed(call, from, to));
  const std::array<std::int64_t, 4> counts{0, call.count, call.count, random.below(call.count + 1)};
  return random.pick(counts);
}

Bytes block(const Collective& call, int from, int to) {
  const std::uint64_t seed = block_seed(call, from, to);
  const std::int64_t count = block_count(call, from, to);
  return reduces(call.form) ? operands(seed, count, call.type, call.op)
                            : noise(seed, count * call.type.size);
}

Blocks list_parts(const Collective& call) {
  return cut_into_parts(block(call, call.root, 0), call.type, call.seed);
}

Expected expected(const std::vector<const Collective*>& calls, int rank) {
  const Collective& mine = *calls[rank];
  const int ranks = static_cast<int>(calls.size());
  for (int from = 0; from < ranks; ++from) {
    if (depends(mine, from, rank) &&
        (calls[from] == nullptr || !fits(*calls[from], from, mine, rank))) {
      return std::nullopt;
    }
  }
  if (mine.form.flow == Flow::kBarrier) {
    return Blocks{};
  }
  if (reduces(mine.form)) {
    return reduction(calls, rank);
  }
  if (mine.form.sizes == Sizes::kList) {
    return list_parts(*calls[mine.root]);
  }
  Blocks blocks;
  for (int from = 0; from < ranks; ++from) {
    if (depends(mine, from, rank)) {
      blocks.push_back(block(*calls[from], from, rank));
    }
  }
  return blocks;
}

bool agree(const std::vector<const Collective*>& calls) {
  if (std::count(calls.begin(), calls.end(), nullptr) != 0) {
    return false;
  }
  const int ranks = static_cast<int>(calls.size());
  for (int from = 0; from < ranks; ++from) {
    for (int to = 0; to < ranks; ++to) {
      const Collective& sender = *calls[from];
      const Collective& receiver = *calls[to];
      if (depends(receiver, from, to) ? !fits(sender, from, receiver, to)
                                      : !same_operation(sender, receiver)) {
        return false;
      }
    }
  }
  return true;
}

std::string fault_in(const ferry_comm* comm, const Collective& call) {
  const std::vector<const Collective*> calls(ferry_comm_size(comm), &call);
  const Outcome outcome = perform(comm, call);
  const std::string found = fault(outcome, expected(calls, ferry_comm_rank(comm)));
  return found.empty() ? found : describe(call) + ": " + found;
}

}  // namespace model
