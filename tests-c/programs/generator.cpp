// Writes random programs, and breaks them.
#include <algorithm>

#include "program.hpp"

namespace model {
namespace {

/// Every phase ends with all its messages received, so no sequence of phases can deadlock.
class Writer {
 public:
  Writer(Random& random, int ranks, Collectives collectives)
      : random_(random), ranks_(ranks), collectives_(collectives), program_(ranks) {}

  Program write() {
    const std::array phases{&Writer::pair,   &Writer::ring,     &Writer::fan_out,
                            &Writer::fan_in, &Writer::exchange, &Writer::across_collective};
    for (int left = 2 + random_.below(8); left > 0; --left) {
      if (collectives_ != Collectives::kNone && random_.one_in(2)) {
        collective();
      } else {
        (this->*random_.pick(phases))();
      }
    }
    return program_;
  }

 private:
  int max_power() { return random_.one_in(40) ? 23 - ranks_ / 2 : 18; }

  template <class Call>
  void add(int rank, const Call& call) {
    const int delay = random_.one_in(4 * ranks_) ? random_.below(4000) : 0;
    program_[rank].push_back({call, std::chrono::microseconds(delay)});
  }

  void add_transfer(int rank, Verb verb, const Message& message, int peer = 0) {
    add(rank, Transfer{verb, message, peer, random_.below(3), random_.one_in(2)});
  }

  void receive(int rank, const Message& message, int from) {
    add_transfer(rank, random_.one_in(4) ? Verb::kPeekAndReceive : Verb::kReceive, message, from);
  }

  void send_to_all(int rank, const Message& message) {
    const std::array verbs{Verb::kShare, Verb::kDistribute, Verb::kDistributeRanges};
    add_transfer(rank, verbs.at(random_.below(message.shape == FERRY_SEQUENCE ? 3 : 2)), message);
  }

  void receive_from_all(int rank, const Message& message) {
    const bool ranges = message.shape == FERRY_SEQUENCE && random_.one_in(2);
    add_transfer(rank, ranges ? Verb::kCollectRanges : Verb::kCollect, message);
  }

  void collective() {
    const Collective call = random_collective(random_, ranks_, max_power());
    for (int rank = 0; rank < ranks_; ++rank) {
      add(rank, call);
    }
  }

  /// Several messages from one rank to another, or to itself.
  void pair() {
    const int from = random_.below(ranks_);
    const int to = random_.below(ranks_);
    for (std::int64_t left = 1 + random_.magnitude(5); left > 0; --left) {
      const Message message = random_message(random_, max_power(), true);
      add_transfer(from, Verb::kSend, message, to);
      receive(to, message, from);
    }
  }

  /// Every rank sends before it receives, with `between` in between.
  template <class Between>
  void shift(int power, Between between) {
    const Message message = random_message(random_, power, true);
    const int distance = 1 + random_.below(ranks_ - 1);
    for (int rank = 0; rank < ranks_; ++rank) {
      add_transfer(rank, Verb::kSend, message, (rank + distance) % ranks_);
    }
    between();
    for (int rank = 0; rank < ranks_; ++rank) {
      receive((rank + distance) % ranks_, message, rank);
    }
  }

  void ring() {
    shift(max_power(), [] {});
  }

  /// A rank inside MPI's collective takes nothing in, so there the message must be small.
  void across_collective() {
    if (collectives_ == Collectives::kNone) {
      ring();
    } else {
      shift(collectives_ == Collectives::kOnLane ? max_power() : 0, [&] { collective(); });
    }
  }

  void fan_out() {
    const Message message = random_message(random_, max_power(), false);
    const int root = random_.below(ranks_);
    for (int rank = 0; rank < ranks_; ++rank) {
      rank == root ? send_to_all(rank, message) : receive(rank, message, root);
    }
  }

  void fan_in() {
    const Message message = random_message(random_, max_power(), false);
    const int root = random_.below(ranks_);
    for (int rank = 0; rank < ranks_; ++rank) {
      rank == root ? receive_from_all(rank, message)
                   : add_transfer(rank, Verb::kSend, message, root);
    }
  }

  void exchange() {
    const Message message = random_message(random_, max_power(), false);
    for (int rank = 0; rank < ranks_; ++rank) {
      send_to_all(rank, message);
      receive_from_all(rank, message);
    }
  }

  Random& random_;
  int ranks_;
  Collectives collectives_;
  Program program_;
};

std::int64_t other_count(Random& random, std::int64_t count) {
  const std::array<std::int64_t, 4> counts{0, count + 1, count / 2, 2 * count + 20};
  return random.pick(counts);
}

int other_rank(Random& random, int rank, int ranks) {
  return (rank + 1 + random.below(ranks - 1)) % ranks;
}

void change(Random& random, Collective& call, int ranks) {
  switch (random.below(5)) {
    case 0:
      call.form = random.pick(kForms);
      break;
    case 1:
      call.root = other_rank(random, call.root, ranks);
      break;
    case 2:
      call.op = random.pick(operations_on(call.type));
      break;
    case 3:
      // The root's shares follow from what the others ask for, so their counts cannot be wrong.
      if (call.form.sizes != Sizes::kReceiver) {
        call.count = other_count(random, call.count);
      }
      break;
    default:
      // Opaque bytes match any type, so they stay.
      if (call.type.kind != FERRY_OPAQUE) {
        call.type = call.type.kind == FERRY_FLOAT ? kInt64 : kDouble;
        const std::vector<std::uint32_t> valid = operations_on(call.type);
        call.op = std::count(valid.begin(), valid.end(), call.op) != 0 ? call.op : valid[0];
      }
  }
}

void change(Random& random, Transfer& call, int ranks) {
  Message& message = call.message;
  switch (random.below(4)) {
    case 0:
      call.peer = other_rank(random, call.peer, ranks);
      break;
    case 1:
      message.type = message.type.kind == FERRY_FLOAT ? kInt64 : kDouble;
      break;
    case 2:
      message.rows = message.shape == FERRY_SCALAR ? 1 : other_count(random, message.rows);
      break;
    default:
      if (call.verb != Verb::kDistributeRanges && call.verb != Verb::kCollectRanges) {
        message = {random.below(3U), message.type, 1, 1, message.seed};
      }
  }
}

}  // namespace

Program correct_program(Random& random, int ranks, Collectives collectives) {
  return Writer(random, ranks, collectives).write();
}

std::string mutate(Random& random, Program& program) {
  const int ranks = static_cast<int>(program.size());
  int rank = random.below(ranks);
  while (program[rank].empty()) {
    rank = (rank + 1) % ranks;
  }
  Steps& steps = program[rank];
  const auto step = steps.begin() + random.below(static_cast<int>(steps.size()));
  const std::string place =
      " step " + std::to_string(step - steps.begin()) + " of rank " + std::to_string(rank);
  switch (random.below(4)) {
    case 0:
      steps.erase(step);
      return "removed" + place;
    case 1:
      steps.insert(step, Step(*step));
      return "doubled" + place;
    default:
      std::visit([&](auto& call) { change(random, call, ranks); }, step->call);
      return "changed" + place;
  }
}

}  // namespace model
