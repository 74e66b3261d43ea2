// Turns a described transfer into a call of the C ABI.
#include "buffer.hpp"
#include "transfer.hpp"

namespace model {
namespace {

std::int64_t gap_of(const Transfer& call) {
  return call.message.shape == FERRY_MATRIX || call.message.shape == FERRY_LIST ? call.padding : 0;
}

ferry_view view_of(const Transfer& call, void* data) {
  const Message& message = call.message;
  return {data,         message.type, message.shape,
          message.rows, message.cols, message.rows + gap_of(call)};
}

std::vector<std::int64_t> equal_ranges(std::int64_t count, int ranks) {
  std::vector<std::int64_t> offsets(ranks + 1);
  for (int rank = 0; rank <= ranks; ++rank) {
    offsets[rank] = rank * count;
  }
  return offsets;
}

ferry_status send(const ferry_comm* comm, const Transfer& call) {
  const int rank = ferry_comm_rank(comm);
  const ferry_type type = call.message.type;
  Buffer buffer = Buffer::holding(contents(call, rank, call.peer), type, gap_of(call));
  if (call.message.shape == FERRY_LIST) {
    const std::vector<ferry_part> parts = buffer.parts();
    return ferry_send_list(comm, parts.data(), static_cast<std::int64_t>(parts.size()), type,
                           call.peer);
  }
  const ferry_view view = view_of(call, buffer.data());
  return call.verb == Verb::kShare ? ferry_share(comm, &view) : ferry_send(comm, &view, call.peer);
}

ferry_status distribute(const ferry_comm* comm, const Transfer& call) {
  const int ranks = ferry_comm_size(comm);
  std::vector<Buffer> buffers(ranks);
  std::vector<ferry_view> views(ranks);
  for (int to = 0; to < ranks; ++to) {
    buffers[to] =
        Buffer::holding(contents(call, ferry_comm_rank(comm), to), call.message.type, gap_of(call));
    views[to] = view_of(call, buffers[to].data());
  }
  return ferry_distribute(comm, views.data());
}

ferry_status distribute_ranges(const ferry_comm* comm, const Transfer& call) {
  const int ranks = ferry_comm_size(comm);
  Blocks ranges(ranks);
  for (int to = 0; to < ranks; ++to) {
    ranges[to] = contents(call, ferry_comm_rank(comm), to)[0];
  }
  return ferry_distribute_ranges(comm, Buffer::holding(ranges, call.message.type).data(),
                                 equal_ranges(call.message.rows, ranks).data(), call.message.type);
}

Outcome collect_ranges(const ferry_comm* comm, const Transfer& call) {
  const int ranks = ferry_comm_size(comm);
  const Message& message = call.message;
  Buffer room(std::vector<std::int64_t>(ranks, message.rows), message.type);
  Outcome outcome;
  outcome.status = ferry_collect_ranges(comm, room.data(), equal_ranges(message.rows, ranks).data(),
                                        message.type);
  outcome.received = room.blocks();
  const auto own = outcome.received.begin() + ferry_comm_rank(comm);
  outcome.wrote_elsewhere = room.written_outside_blocks() || *own != Bytes(own->size(), kUnwritten);
  outcome.received.erase(own);
  return outcome;
}

Outcome receive_list(const ferry_comm* comm, const Transfer& call) {
  PartsRoom room{call.message.type, {}};
  const ferry_parts_sink sink = room.sink();
  const ferry_status status = ferry_receive_list(comm, &sink, room.type, call.peer);
  return {status, room.buffer.blocks(), room.buffer.written_outside_blocks()};
}

/// A buffer and a view for each source.
class Rooms {
 public:
  Rooms(const Transfer& call, int ranks)
      : call_(call), buffers_(ranks), views_(ranks, view_of(call, nullptr)) {}

  Outcome fill(const ferry_comm* comm) {
    const std::vector<int> sources = peers(call_, ferry_comm_rank(comm), ferry_comm_size(comm));
    Outcome outcome;
    outcome.status =
        call_.verb == Verb::kPeekAndReceive ? peek_and_receive(comm) : receive(comm, sources);
    for (const int source : sources) {
      outcome.wrote_elsewhere |= buffers_[source].written_outside_blocks();
      Blocks columns = buffers_[source].blocks();
      columns.resize(views_[source].cols);
      for (Bytes& column : columns) {
        column.resize(views_[source].rows * call_.message.type.size);
        outcome.received.push_back(std::move(column));
      }
    }
    return outcome;
  }

 private:
  void make_room(int source, ferry_view& view) {
    buffers_[source] =
        Buffer(std::vector<std::int64_t>(view.cols, view.rows), call_.message.type, gap_of(call_));
    view.data = buffers_[source].data();
    view.stride = view.rows + gap_of(call_);
  }

  ferry_status receive(const ferry_comm* comm, const std::vector<int>& sources) {
    const auto place = [](void* context, int source, ferry_view* view) {
      static_cast<Rooms*>(context)->make_room(source, *view);
      return true;
    };
    const ferry_sink sink{place, this};
    if (!call_.by_sink) {
      for (const int source : sources) {
        make_room(source, views_[source]);
      }
    }
    const ferry_sink* chosen = call_.by_sink ? &sink : nullptr;
    return call_.verb == Verb::kCollect
               ? ferry_collect(comm, views_.data(), chosen)
               : ferry_receive(comm, &views_[call_.peer], chosen, call_.peer);
  }

  ferry_status peek_and_receive(const ferry_comm* comm) {
    ferry_view next{};
    const ferry_status status = ferry_peek(comm, &next, call_.peer);
    if (status != FERRY_OK) {
      return status;
    }
    ferry_view& view = views_[call_.peer];
    if (next.shape == view.shape) {
      view.rows = next.rows;
      view.cols = next.cols;
    }
    make_room(call_.peer, view);
    return ferry_receive(comm, &view, nullptr, call_.peer);
  }

  Transfer call_;
  std::vector<Buffer> buffers_;
  std::vector<ferry_view> views_;
};

}  // namespace

Outcome perform(const ferry_comm* comm, const Transfer& call) {
  switch (call.verb) {
    case Verb::kSend:
    case Verb::kShare:
      return {send(comm, call), {}, false};
    case Verb::kDistribute:
      return {distribute(comm, call), {}, false};
    case Verb::kDistributeRanges:
      return {distribute_ranges(comm, call), {}, false};
    case Verb::kCollectRanges:
      return collect_ranges(comm, call);
    default:
      return call.message.shape == FERRY_LIST ? receive_list(comm, call)
                                              : Rooms(call, ferry_comm_size(comm)).fill(comm);
  }
}

}  // namespace model
