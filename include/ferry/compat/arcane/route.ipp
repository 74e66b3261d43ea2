// Who performs a point-to-point call: Ferry, or the profiler that a user has set.
#ifndef FERRY_COMPAT_ARCANE_ROUTE_IPP
#define FERRY_COMPAT_ARCANE_ROUTE_IPP

#include <algorithm>
#include <ferry/compat/arcane/convert.ipp>
#include <ferry/detail/convert.hpp>

#include "arccore/collections/Array.h"
#include "arccore/message_passing_mpi/internal/IMpiProfiling.h"
#include "arccore/message_passing_mpi/internal/NoMpiProfiling.h"

namespace Arcane::MessagePassing::Mpi::OnFerry {

/// A profiler makes the MPI calls itself, so Ferry's registry is told of its requests.
class Route {
 public:
  explicit Route(MPI_Comm communicator) : communicator_(communicator) {
    ferry_comm* comm = nullptr;
    check(ferry_comm_wrap(FERRY_MPI_FAMILY, communicator, FERRY_DEVICE_BUFFERS | FERRY_INT_COUNTS,
                          &comm));
    comm_.reset(comm);
  }

  const ferry_comm* comm() const { return comm_.get(); }

  /// Null unless a user's profiler is set.
  IMpiProfiling* profiler() const { return profiler_; }

  /// Every call of NoMpiProfiling is final, so any such object asks for no profiling.
  void set_profiler(IMpiProfiling* profiler) {
    profiler_ = dynamic_cast<NoMpiProfiling*>(profiler) != nullptr ? nullptr : profiler;
  }

  void send(const void* data, Int64 count, MPI_Datatype datatype, int to, int tag) const {
    if (profiler_ != nullptr) {
      profiler_->send(data, narrow(count), datatype, to, tag, communicator_);
    } else {
      check(ferry_plain_send(comm(), data, count, ferry_mpi_type(datatype), to, tag));
    }
  }

  void receive(void* data, Int64 count, MPI_Datatype datatype, int from, int tag) const {
    if (profiler_ != nullptr) {
      MPI_Status status;
      profiler_->recv(data, narrow(count), datatype, from, tag, communicator_, &status);
    } else {
      check(ferry_plain_receive(comm(), data, count, ferry_mpi_type(datatype), from, tag, nullptr));
    }
  }

  void receive_packed(UniqueArray<Byte>& bytes, int from, int tag) const {
    if (profiler_ != nullptr) {
      MPI_Status status;
      int count = 0;
      profiler_->probe(from, tag, communicator_, &status);
      profiler_->getCount(&status, MPI_PACKED, &count);
      bytes.resize(narrow(count));
      receive(bytes.data(), count, MPI_PACKED, status.MPI_SOURCE, tag);
    } else {
      auto place = [&](int /*source*/, ferry_view& view) {
        bytes.resize(view.rows);
        view.data = bytes.data();
      };
      const ferry_sink sink = ferry::detail::sink_of(place);
      check(ferry_plain_receive_any(comm(), &sink, ferry_mpi_type(MPI_PACKED), from, tag, nullptr));
    }
  }

  void exchange(const void* in, Int64 in_count, void* out, Int64 out_count, MPI_Datatype datatype,
                int peer, int tag) const {
    if (profiler_ != nullptr) {
      MPI_Status status;
      profiler_->sendRecv(in, narrow(in_count), datatype, peer, tag, out, narrow(out_count),
                          datatype, peer, tag, communicator_, &status);
    } else {
      check(ferry_plain_send_receive(comm(), in, in_count, peer, tag, out, out_count, peer, tag,
                                     ferry_mpi_type(datatype), nullptr));
    }
  }

  MPI_Request start_send(const void* data, Int64 count, MPI_Datatype datatype, int to,
                         int tag) const {
    const ferry_type type = ferry_mpi_type(datatype);
    MPI_Request request = MPI_REQUEST_NULL;
    if (profiler_ != nullptr) {
      profiler_->iSend(data, narrow(count), datatype, to, tag, communicator_, &request);
      check(ferry_requests_add(comm(), request, true, to, tag, count, type));
    } else {
      check(ferry_plain_start_send(comm(), data, count, type, to, tag, false, &request));
    }
    return request;
  }

  MPI_Request start_receive(void* data, Int64 count, MPI_Datatype datatype, int from,
                            int tag) const {
    const ferry_type type = ferry_mpi_type(datatype);
    MPI_Request request = MPI_REQUEST_NULL;
    if (profiler_ != nullptr) {
      profiler_->iRecv(data, narrow(count), datatype, from, tag, communicator_, &request);
      check(ferry_requests_add(comm(), request, false, from, tag, count, type));
    } else {
      check(ferry_plain_start_receive(comm(), data, count, type, from, tag, &request));
    }
    return request;
  }

  bool test(MPI_Request& request, MPI_Status& status) const {
    bool done = false;
    if (profiler_ != nullptr) {
      int flag = 0;
      end_by_profiler(&request, 1, [&] { profiler_->test(&request, &flag, &status); });
      done = flag != 0;
    } else {
      check(ferry_test(comm(), &request, &done, &status));
    }
    return done;
  }

  /// One poll of a blocking call. A profiler sees one wait, however many polls it takes.
  bool try_finish(MPI_Request& request) const {
    bool done = false;
    if (profiler_ == nullptr) {
      check(ferry_test(comm(), &request, &done, nullptr));
      return done;
    }
    check(ferry_request_peek(request, &done));
    if (done) {
      end_by_profiler(&request, 1, [&] { profiler_->wait(&request, MPI_STATUS_IGNORE); });
    }
    return done;
  }

  void wait_all(MPI_Request* requests, int count, MPI_Status* statuses) const {
    if (profiler_ != nullptr) {
      end_by_profiler(requests, count, [&] { profiler_->waitAll(count, requests, statuses); });
    } else {
      check(ferry_wait_all(comm(), requests, count, statuses));
    }
  }

  /// Returns how many requests ended.
  int finish_some(MPI_Request* requests, int count, bool blocking, int* indices,
                  MPI_Status* statuses) const {
    int finished = 0;
    if (profiler_ != nullptr) {
      const auto some = blocking ? &IMpiProfiling::waitSome : &IMpiProfiling::testSome;
      end_by_profiler(requests, count,
                      [&] { (profiler_->*some)(count, requests, &finished, indices, statuses); });
      return finished == MPI_UNDEFINED ? 0 : finished;
    }
    const auto some = blocking ? ferry_wait_some : ferry_test_some;
    check(some(comm(), requests, count, &finished, indices, statuses));
    return finished;
  }

 private:
  template <class Call>
  void end_by_profiler(const MPI_Request* requests, int count, Call call) const {
    Scratch<MPI_Request> before(count);
    std::copy_n(requests, count, before.data());
    const auto remove_ended = [&] {
      for (int i = 0; i < count; ++i) {
        if (requests[i] != before[i]) {
          check(ferry_requests_remove(comm(), before[i]));
        }
      }
    };
    try {
      call();
    } catch (...) {
      remove_ended();
      throw;
    }
    remove_ended();
  }

  MPI_Comm communicator_;
  std::unique_ptr<ferry_comm, ferry::detail::ReleaseComm> comm_;
  IMpiProfiling* profiler_ = nullptr;
};

}  // namespace Arcane::MessagePassing::Mpi::OnFerry

#endif
