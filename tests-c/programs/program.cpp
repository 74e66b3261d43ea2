// Pairs the calls of a program as Ferry must, and runs it.
#include "program.hpp"

#include <algorithm>
#include <thread>

namespace model {
namespace {

/// No generated call has this type.
constexpr ferry_type kMarker{FERRY_OPAQUE, 40, 0};

/// Follows one rank through its steps, and finds the counterparts of each.
class Matcher {
 public:
  Matcher(const Program& program, int rank)
      : program_(program), rank_(rank), received_(program.size()) {}

  /// Each rank's next collective.
  std::vector<const Collective*> counterparts(const Collective& /*call*/) {
    std::vector<const Collective*> calls;
    calls.reserve(program_.size());
    for (const Steps& steps : program_) {
      calls.push_back(find<Collective>(steps, collectives_, [](auto&) { return true; }));
    }
    ++collectives_;
    return calls;
  }

  /// Each source's next send to this rank.
  std::vector<const Transfer*> counterparts(const Transfer& call) {
    std::vector<const Transfer*> senders;
    for (const int source : sends(call) ? std::vector<int>() : peers(call, rank_, ranks())) {
      senders.push_back(next_send(source));
      ++received_[source];
    }
    return senders;
  }

  Expected expect(const Collective& call) { return expected(counterparts(call), rank_); }
  Expected expect(const Transfer& call) {
    return expected(call, counterparts(call), rank_, ranks());
  }

  [[nodiscard]] const Transfer* next_send(int source) const {
    return find<Transfer>(program_[source], received_[source], [&](const Transfer& call) {
      const std::vector<int> targets = peers(call, source, ranks());
      return sends(call) && std::count(targets.begin(), targets.end(), rank_) != 0;
    });
  }

 private:
  [[nodiscard]] int ranks() const { return static_cast<int>(program_.size()); }

  template <class Call, class Counts>
  static const Call* find(const Steps& steps, int skipped, Counts counts) {
    for (const Step& step : steps) {
      const auto* call = std::get_if<Call>(&step.call);
      if (call != nullptr && counts(*call) && skipped-- == 0) {
        return call;
      }
    }
    return nullptr;
  }

  const Program& program_;
  int rank_;
  int collectives_ = 0;
  std::vector<int> received_;
};

std::string describe(const Step& step) {
  return std::visit([](const auto& call) { return model::describe(call); }, step.call);
}

void note(Run& result, ferry_status status) {
  if (status != FERRY_OK && result.report.empty()) {
    result.report = ferry_last_error();
  }
}

/// Receives all that `source` has sent, up to its marker.
void drain(const Comm& comm, int source, Run& result) {
  for (ferry_view next{}; !alike(next.type, kMarker);) {
    const ferry_status status = ferry_peek(comm, &next, source);
    note(result, status);
    if (status == FERRY_ERR_DEADLOCK) {
      continue;
    }
    require(status);
    if (!alike(next.type, kMarker) && result.report.empty()) {
      result.report = "an unreceived message from rank " + std::to_string(source);
    }
    require(perform(comm, {Verb::kReceive, {next.shape, next.type}, source}).status);
  }
}

/// Stands in for the end of the job: a rank that still waits for this one meets a call that does
/// not fit, where it would meet MPI_Finalize.
void finish(const Comm& comm, Collectives collectives, Run& result) {
  for (int peer = 0; peer < comm.size(); ++peer) {
    require(perform(comm, {Verb::kSend, {FERRY_SCALAR, kMarker}, peer}).status);
  }
  if (collectives != Collectives::kNone) {
    note(result, perform(comm, {form_named("all_reduce"), 1, kMarker, FERRY_CALLBACK}).status);
  }
  for (int peer = 0; peer < comm.size(); ++peer) {
    drain(comm, peer, result);
  }
}

}  // namespace

std::string describe(const Program& program) {
  std::string text;
  for (std::size_t rank = 0; rank < program.size(); ++rank) {
    text += "rank " + std::to_string(rank) + "\n";
    for (const Step& step : program[rank]) {
      text += "  " + describe(step) + "\n";
    }
  }
  return text;
}

bool is_consistent(const Program& program) {
  const int ranks = static_cast<int>(program.size());
  for (int rank = 0; rank < ranks; ++rank) {
    Matcher matcher(program, rank);
    for (const Step& step : program[rank]) {
      const auto* collective = std::get_if<Collective>(&step.call);
      if (collective != nullptr ? !agree(matcher.counterparts(*collective))
                                : !matcher.expect(std::get<Transfer>(step.call))) {
        return false;
      }
    }
    for (int source = 0; source < ranks; ++source) {
      if (matcher.next_send(source) != nullptr) {
        return false;
      }
    }
  }
  return true;
}

Run run(const Comm& comm, const Program& program, Collectives collectives) {
  Run result;
  Matcher matcher(program, comm.rank());
  for (const Step& step : program[comm.rank()]) {
    std::this_thread::sleep_for(step.delay);
    const auto check = [&](const auto& call) {
      const Outcome outcome = perform(comm, call);
      note(result, outcome.status);
      return silent_fault(outcome, matcher.expect(call));
    };
    const std::string wrong = std::visit(check, step.call);
    if (!wrong.empty() && result.wrong_result.empty()) {
      result.wrong_result = describe(step) + ": " + wrong;
    }
    if (!result.report.empty()) {
      break;
    }
  }
  finish(comm, collectives, result);
  return result;
}

}  // namespace model
