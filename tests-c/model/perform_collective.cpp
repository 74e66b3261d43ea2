// Turns a described collective into a call of the C ABI.
#include "buffer.hpp"
#include "collective.hpp"

namespace model {
namespace {

Outcome reduce(const ferry_comm* comm, const Collective& call) {
  const int rank = ferry_comm_rank(comm);
  const bool gets_result = depends(call, 0, rank);
  ferry_type type = call.type;
  const ferry_op op = operation(call.op, type);
  const Buffer given = Buffer::holding({block(call, rank, rank)}, type);
  Buffer in = given;
  Buffer room({call.count}, type);
  const Buffer untouched = room;
  Buffer& out = call.in_place ? in : room;

  Outcome outcome;
  if (call.form.flow == Flow::kReduce) {
    void* result = gets_result ? out.data() : nullptr;
    outcome.status = ferry_reduce(comm, in.data(), result, call.count, type, op, call.root);
  } else {
    const auto function = call.form.flow == Flow::kAllReduce ? ferry_all_reduce
                          : call.form.flow == Flow::kScan    ? ferry_scan
                                                             : ferry_exclusive_scan;
    outcome.status = function(comm, in.data(), out.data(), call.count, type, op);
  }
  if (gets_result) {
    outcome.received = out.blocks();
    canonicalise(outcome.received[0], type);
  }
  const bool may_change_input = gets_result && call.in_place;
  outcome.wrote_elsewhere = out.written_outside_blocks() || !(may_change_input || in == given) ||
                            !(gets_result || room == untouched);
  return outcome;
}

Outcome broadcast(const ferry_comm* comm, const Collective& call) {
  const bool is_root = ferry_comm_rank(comm) == call.root;
  PartsRoom room{call.type, {}};
  Buffer& buffer = room.buffer;
  Outcome outcome;
  if (call.form.sizes == Sizes::kList) {
    buffer = Buffer::holding(is_root ? list_parts(call) : Blocks{}, call.type, 1);
    const std::vector<ferry_part> parts = buffer.parts();
    const ferry_parts_sink sink = room.sink();
    outcome.status =
        ferry_broadcast_list(comm, parts.data(), static_cast<std::int64_t>(parts.size()),
                             is_root ? nullptr : &sink, call.type, call.root);
  } else if (call.form.sizes == Sizes::kSender) {
    buffer = Buffer::holding({is_root ? block(call, call.root, 0) : Bytes{}}, call.type);
    ferry_view view{buffer.data(), call.type, FERRY_SEQUENCE, buffer.counts()[0], 1, 0};
    const auto place = [](void* context, int /*source*/, ferry_view* next) {
      auto& fresh = *static_cast<PartsRoom*>(context);
      fresh.buffer = Buffer({next->rows}, fresh.type);
      next->data = fresh.buffer.data();
      return true;
    };
    const ferry_sink sink{place, &room};
    outcome.status = ferry_broadcast_any(comm, &view, &sink, call.root);
  } else {
    buffer = is_root ? Buffer::holding({block(call, call.root, 0)}, call.type)
                     : Buffer({call.count}, call.type);
    outcome.status = ferry_broadcast(comm, buffer.data(), call.count, call.type, call.root);
  }
  outcome.received = buffer.blocks();
  outcome.wrote_elsewhere = buffer.written_outside_blocks();
  return outcome;
}

/// The buffers and the call of a gather, scatter, all-gather or all-to-all.
class Exchange {
 public:
  Exchange(const ferry_comm* comm, const Collective& call)
      : comm_(comm), call_(call), rank_(ferry_comm_rank(comm)), room_{call.type, {}} {
    const bool personal = flow() == Flow::kScatter || flow() == Flow::kAllToAll;
    Blocks sent;
    std::vector<std::int64_t> awaited;
    for (int peer = 0; peer < ferry_comm_size(comm); ++peer) {
      if (personal ? depends(call, rank_, peer) : peer == rank_) {
        sent.push_back(block(call, rank_, peer));
      }
      if (depends(call, peer, rank_) && call.form.sizes != Sizes::kSender) {
        awaited.push_back(block_count(call, peer, rank_));
      }
    }
    const bool apart = call.scattered && call.form.sizes == Sizes::kBothSides;
    in_ = Buffer::holding(sent, call.type, apart && personal ? 3 : 0, apart);
    room_.buffer = Buffer(awaited, call.type, apart && flow() != Flow::kScatter ? 2 : 0, apart);
  }

  Outcome run() {
    const Buffer given = in_;
    Outcome outcome;
    outcome.status = call_.form.sizes == Sizes::kSender     ? with_unknown_sizes()
                     : call_.form.sizes == Sizes::kReceiver ? with_requested_sizes()
                                                            : with_known_sizes();
    outcome.received = keeps_own_share() ? Blocks{in_.blocks()[rank_]} : room_.buffer.blocks();
    outcome.wrote_elsewhere = room_.buffer.written_outside_blocks() || !(in_ == given);
    return outcome;
  }

 private:
  [[nodiscard]] Flow flow() const { return call_.form.flow; }

  /// Whether this is the root of a scatter, and its block stays where it is.
  [[nodiscard]] bool keeps_own_share() const {
    const Sizes sizes = call_.form.sizes;
    return flow() == Flow::kScatter && rank_ == call_.root && sizes != Sizes::kSender &&
           (call_.in_place || sizes == Sizes::kReceiver);
  }

  ferry_status with_known_sizes() {
    Buffer& room = room_.buffer;
    const void* in = in_.data();
    void* out = keeps_own_share() ? in_.data(rank_) : room.data();
    const bool gathers = flow() == Flow::kGather || flow() == Flow::kAllGather;
    if (call_.in_place && gathers && depends(call_, rank_, rank_)) {
      room.write(rank_, in_.blocks()[0]);
      in = room.data(rank_);
    }
    return call_.form.sizes == Sizes::kEqual ? with_equal_sizes(in, out) : with_counts(in, out);
  }

  ferry_status with_equal_sizes(const void* in, void* out) {
    switch (flow()) {
      case Flow::kGather:
        return ferry_gather(comm_, in, out, call_.count, call_.type, call_.root);
      case Flow::kScatter:
        return ferry_scatter(comm_, in, out, call_.count, call_.type, call_.root);
      case Flow::kAllGather:
        return ferry_all_gather(comm_, in, out, call_.count, call_.type);
      default:
        return ferry_all_to_all(comm_, in, out, call_.count, call_.type);
    }
  }

  ferry_status with_counts(const void* in, void* out) {
    const std::int64_t* sent = in_.counts().data();
    const std::int64_t* awaited = room_.buffer.counts().data();
    const std::int64_t* sources = call_.scattered ? in_.offsets().data() : nullptr;
    const std::int64_t* places = call_.scattered ? room_.buffer.offsets().data() : nullptr;
    switch (flow()) {
      case Flow::kGather:
        return ferry_gather_v(comm_, in, *sent, out, awaited, places, call_.type, call_.root);
      case Flow::kScatter:
        return ferry_scatter_v(comm_, in, sent, sources, out, *awaited, call_.type, call_.root);
      case Flow::kAllGather:
        return ferry_all_gather_v(comm_, in, *sent, out, awaited, places, call_.type);
      default:
        return ferry_all_to_all_v(comm_, in, sent, sources, out, awaited, places, call_.type);
    }
  }

  ferry_status with_unknown_sizes() {
    const ferry_parts_sink sink = room_.sink();
    const std::vector<ferry_part> parts = in_.parts();
    switch (flow()) {
      case Flow::kGather:
        return ferry_gather_any(comm_, in_.data(), parts[0].count, &sink, call_.type, call_.root);
      case Flow::kScatter:
        return ferry_scatter_any(comm_, parts.data(), &sink, call_.type, call_.root);
      case Flow::kAllGather:
        return ferry_all_gather_any(comm_, in_.data(), parts[0].count, &sink, call_.type);
      default:
        return ferry_all_to_all_any(comm_, parts.data(), &sink, call_.type);
    }
  }

  ferry_status with_requested_sizes() {
    void* data = rank_ == call_.root ? in_.data() : room_.buffer.data();
    return ferry_scatter_requested(comm_, data, room_.buffer.counts()[0], call_.type, call_.root);
  }

  const ferry_comm* comm_;
  Collective call_;
  int rank_;
  Buffer in_;
  PartsRoom room_;
};

}  // namespace

Outcome perform(const ferry_comm* comm, const Collective& call) {
  if (call.form.flow == Flow::kBarrier) {
    return {ferry_barrier(comm), {}, false};
  }
  if (call.form.flow == Flow::kBroadcast) {
    return broadcast(comm, call);
  }
  return reduces(call.form) ? reduce(comm, call) : Exchange(comm, call).run();
}

}  // namespace model
