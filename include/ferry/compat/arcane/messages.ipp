// The adapter's sends, receives and probes.
#ifndef FERRY_COMPAT_ARCANE_MESSAGES_IPP
#define FERRY_COMPAT_ARCANE_MESSAGES_IPP

#include <ferry/compat/arcane/state.ipp>

namespace Arcane::MessagePassing::Mpi {
namespace OnFerry {

constexpr int kExchangeTag = 99;
constexpr int kPackedTag = 101;

/// Sends or receives one message. Under a lock, a blocking call is a start and then polls.
template <class Block, class Start>
Request transfer(const MpiAdapter::RequestSet& state, MpiLock* lock, const String& name,
                 Int64 bytes, bool blocking, Block block, Start start) {
  MPI_Request request = MPI_REQUEST_NULL;
  state.timed(name, bytes, [&] {
    if (blocking && lock == nullptr) {
      block();
      return;
    }
    request = locked(lock, start);
    if (blocking) {
      poll_until(lock, [&] { return state.route.try_finish(request); });
    }
  });
  return state.started(request);
}

/// The source and tag that a probe asks MPI for.
struct Wanted {
  Wanted(const PointToPointMessageInfo& message, bool null_is_any) {
    if (!message.isRankTag()) {
      ARCCORE_FATAL("A probe needs a rank and a tag, not a MessageId");
    }
    from = source_of(message.destinationRank().value(), null_is_any);
    tag = message.tag().isNull() ? MPI_ANY_TAG : message.tag().value();
  }

  int from;
  int tag;
};

inline MessageSourceInfo source_info_of(const MPI_Status& status) {
  std::int64_t bytes = 0;
  check(ferry_plain_count(&status, ferry_mpi_type(MPI_BYTE), &bytes));
  return {MessageRank(status.MPI_SOURCE), MessageTag(status.MPI_TAG), bytes};
}

}  // namespace OnFerry

Request MpiAdapter::directSend(const void* send_buffer, Int64 send_buffer_size, Int32 proc,
                               Int64 elem_size, MPI_Datatype data_type, int mpi_tag,
                               bool is_blocked) {
  const RequestSet& state = *m_request_set;
  const int to = OnFerry::destination_of(proc);
  const Int64 bytes = send_buffer_size * elem_size;
  state.trace(state.names.send, " size=", bytes, " dest=", proc, " tag=", mpi_tag,
              " blocking=", is_blocked);
  return OnFerry::transfer(
      state, m_mpi_lock, state.names.send, bytes, is_blocked,
      [&] { state.route.send(send_buffer, send_buffer_size, data_type, to, mpi_tag); },
      [&] {
        return state.route.start_send(send_buffer, send_buffer_size, data_type, to, mpi_tag);
      });
}

Request MpiAdapter::directRecv(void* recv_buffer, Int64 recv_buffer_size, Int32 source_rank,
                               Int64 elem_size, MPI_Datatype data_type, int mpi_tag,
                               bool is_blocked) {
  const RequestSet& state = *m_request_set;
  const int from = OnFerry::source_of(source_rank, m_is_allow_null_rank_for_any_source);
  const Int64 bytes = recv_buffer_size * elem_size;
  state.trace(state.names.receive, " size=", bytes, " from=", source_rank, " tag=", mpi_tag,
              " blocking=", is_blocked);
  return OnFerry::transfer(
      state, m_mpi_lock, state.names.receive, bytes, is_blocked,
      [&] { state.route.receive(recv_buffer, recv_buffer_size, data_type, from, mpi_tag); },
      [&] {
        return state.route.start_receive(recv_buffer, recv_buffer_size, data_type, from, mpi_tag);
      });
}

Request MpiAdapter::directRecv(void* recv_buffer, Int64 recv_buffer_size, MessageId message,
                               Int64 elem_size, MPI_Datatype data_type, bool is_blocked) {
  const RequestSet& state = *m_request_set;
  auto matched = message.isValid() ? static_cast<MPI_Message>(message) : MPI_MESSAGE_NULL;
  const Int64 bytes = recv_buffer_size * elem_size;
  state.trace(state.names.receive, " size=", bytes, " from_msg=", matched,
              " blocking=", is_blocked);
  return OnFerry::transfer(
      state, m_mpi_lock, state.names.receive, bytes, is_blocked,
      [&] {
        OnFerry::check(ferry_plain_receive_matched(state.route.comm(), recv_buffer,
                                                   recv_buffer_size, ferry_mpi_type(data_type),
                                                   &matched, nullptr));
      },
      [&] {
        MPI_Request request = MPI_REQUEST_NULL;
        OnFerry::check(
            ferry_plain_start_receive_matched(state.route.comm(), recv_buffer, recv_buffer_size,
                                              ferry_mpi_type(data_type), &matched, &request));
        return request;
      });
}

Request MpiAdapter::directSendPack(const void* send_buffer, Int64 send_buffer_size, Int32 proc,
                                   int mpi_tag, bool is_blocked) {
  return directSend(send_buffer, send_buffer_size, proc, 1, MPI_PACKED, mpi_tag, is_blocked);
}

Request MpiAdapter::directRecvPack(void* recv_buffer, Int64 recv_buffer_size, Int32 proc,
                                   int mpi_tag, bool is_blocking) {
  return directRecv(recv_buffer, recv_buffer_size, proc, 1, MPI_PACKED, mpi_tag, is_blocking);
}

Request MpiAdapter::sendNonBlockingNoStat(const void* send_buffer, Int64 send_buffer_size,
                                          Int32 proc, MPI_Datatype data_type, int mpi_tag) {
  const RequestSet& state = *m_request_set;
  const int to = OnFerry::destination_of(proc);
  state.trace(state.names.send, " n=", send_buffer_size, " dest=", proc, " tag=", mpi_tag,
              " blocking=0");
  return state.started(
      state.route.start_send(send_buffer, send_buffer_size, data_type, to, mpi_tag));
}

Request MpiAdapter::receiveNonBlockingNoStat(void* recv_buffer, Int64 recv_buffer_size,
                                             Int32 source_rank, MPI_Datatype data_type,
                                             int mpi_tag) {
  const RequestSet& state = *m_request_set;
  const int from = source_rank == A_PROC_NULL_RANK
                       ? MPI_PROC_NULL
                       : OnFerry::source_of(source_rank, m_is_allow_null_rank_for_any_source);
  return state.started(
      state.route.start_receive(recv_buffer, recv_buffer_size, data_type, from, mpi_tag));
}

void MpiAdapter::directSendRecv(const void* send_buffer, Int64 send_buffer_size, void* recv_buffer,
                                Int64 recv_buffer_size, Int32 proc, Int64 elem_size,
                                MPI_Datatype data_type) {
  const RequestSet& state = *m_request_set;
  const int peer = OnFerry::destination_of(proc);
  state.trace(state.names.send_receive, " peer=", proc);
  state.timed(state.names.send_receive, (send_buffer_size + recv_buffer_size) * elem_size, [&] {
    state.route.exchange(send_buffer, send_buffer_size, recv_buffer, recv_buffer_size, data_type,
                         peer, OnFerry::kExchangeTag);
  });
}

void MpiAdapter::probeRecvPack(UniqueArray<Byte>& recv_buffer, Int32 proc) {
  const RequestSet& state = *m_request_set;
  const int from = OnFerry::source_of(proc, m_is_allow_null_rank_for_any_source);
  state.trace(state.names.receive, " after MPI_Probe from=", proc);
  const OnFerry::Stopwatch stopwatch;
  state.route.receive_packed(recv_buffer, from, OnFerry::kPackedTag);
  m_stat->add(state.names.receive, stopwatch.seconds(), recv_buffer.largeSize());
}

MessageId MpiAdapter::probeMessage(PointToPointMessageInfo message) {
  if (!message.isValid()) {
    return {};
  }
  const OnFerry::Wanted wanted(message, m_is_allow_null_rank_for_any_source);
  bool found = false;
  MPI_Message matched = MPI_MESSAGE_NULL;
  MPI_Status status;
  OnFerry::check(ferry_plain_match(m_request_set->route.comm(), wanted.from, wanted.tag,
                                   message.isBlocking(), &found, &matched, &status));
  return found ? MessageId(OnFerry::source_info_of(status), matched) : MessageId();
}

MessageSourceInfo MpiAdapter::legacyProbeMessage(PointToPointMessageInfo message) {
  if (!message.isValid()) {
    return {};
  }
  const OnFerry::Wanted wanted(message, m_is_allow_null_rank_for_any_source);
  bool found = false;
  MPI_Status status;
  OnFerry::check(ferry_plain_probe(m_request_set->route.comm(), wanted.from, wanted.tag,
                                   message.isBlocking(), &found, &status));
  return found ? OnFerry::source_info_of(status) : MessageSourceInfo();
}

}  // namespace Arcane::MessagePassing::Mpi

#endif
