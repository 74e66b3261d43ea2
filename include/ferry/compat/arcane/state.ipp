// What the adapter keeps beyond its header's members. The header only declares RequestSet.
#ifndef FERRY_COMPAT_ARCANE_STATE_IPP
#define FERRY_COMPAT_ARCANE_STATE_IPP

#include <chrono>
#include <ferry/compat/arcane/route.ipp>
#include <sstream>
#include <thread>

#include "arccore/base/PlatformUtils.h"
#include "arccore/base/TimeoutException.h"
#include "arccore/message_passing/IStat.h"
#include "arccore/message_passing_mpi/internal/MpiLock.h"
#include "arccore/trace/ITraceMng.h"

namespace Arcane::MessagePassing::Mpi {
namespace OnFerry {

inline bool is_switched_on(const char* variable) {
  return Platform::getEnvironmentVariable(variable) == "TRUE";
}

template <class Call>
auto locked(MpiLock* lock, Call call) {
  const MpiLock::Section section(lock);
  return call();
}

/// Other threads get the lock between polls, so that they can send what this one waits for.
template <class Done>
void poll_until(MpiLock* lock, Done done) {
  while (!locked(lock, done)) {
    std::this_thread::yield();
  }
}

/// If Arcane's watchdog interrupts `call`, its exception gets `details`.
template <class Call, class... Details>
void explain_timeout(Call call, const Details&... details) {
  try {
    call();
  } catch (TimeoutException& timeout) {
    std::ostringstream text;
    (text << ... << details);
    timeout.setAdditionalInfo(text.str());
    throw;
  }
}

/// The names that IStat knows. Making a String allocates, so each adapter makes them once.
struct StatNames {
  String broadcast = "MPI_Bcast";
  String gather = "MPI_Gather";
  String gather_v = "MPI_Gatherv";
  String all_gather = "MPI_Allgather";
  String all_gather_v = "MPI_Allgatherv";
  String scatter_v = "MPI_Scatterv";
  String all_to_all = "MPI_Alltoall";
  String all_to_all_v = "MPI_Alltoallv";
  String reduce = "MPI_Reduce";
  String all_reduce = "MPI_Allreduce";
  String scan = "MPI_Scan";
  String start_broadcast = "IBroadcast";
  String start_gather = "IGather";
  String start_all_gather = "IAllGather";
  String start_all_to_all = "IAllToAll";
  String start_all_reduce = "IReduce";
  String send = "MPI_Send";
  String receive = "MPI_Recv";
  String send_receive = "MPI_Sendrecv";
  String wait_all = "MPI_Waitall";
  String wait_some = "MPI_Waitsome";
};

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace OnFerry

class MpiAdapter::RequestSet {
 public:
  explicit RequestSet(MpiAdapter& adapter) : route(adapter.m_communicator), adapter_(adapter) {
    if (adapter.m_mpi_prof == nullptr) {
      adapter.m_mpi_prof = &default_profiler;
    } else {
      owned_profiler_.reset(adapter.m_mpi_prof);
    }
    route.set_profiler(adapter.m_mpi_prof);
    set_checked(arccoreIsCheck());
  }

  bool is_checked() const { return is_checked_; }

  void set_checked(bool on) {
    const auto report = [](void* self, const char* text) {
      static_cast<RequestSet*>(self)->report_request_error(text);
      return true;
    };
    const ferry_request_handler handler{report, this};
    OnFerry::check(ferry_requests_check(route.comm(), on, &handler));
    is_checked_ = on;
  }

  /// Writes a line, and the stack if Arcane can, when MPI calls are traced.
  template <class... Details>
  void trace(const String& name, const Details&... details) const {
    if (adapter_.m_is_trace) {
      std::ostringstream text;
      text << name;
      ((text << details), ...);
      adapter_._trace(text.str().c_str());
    }
  }

  /// Runs `call`, and adds its time and `size` to IStat.
  template <class Call>
  void timed(const String& name, Int64 size, Call call) const {
    const OnFerry::Stopwatch stopwatch;
    call();
    adapter_.m_stat->add(name, stopwatch.seconds(), size);
  }

  /// Hands a request to the caller. A blocking call has a null one.
  Request started(MPI_Request handle) const {
    if (is_checked_ && handle != MPI_REQUEST_NULL) {
      if (traces_requests_) {
        adapter_.info() << "MpiAdapter: AddRequest r=" << handle;
      }
      if (keeps_stacks_) {
        const String stack = String("stack=") + Platform::getStackTrace();
        OnFerry::check(ferry_requests_annotate(route.comm(), handle, stack.localstr()));
      }
    }
    return adapter_.buildRequest(MPI_SUCCESS, handle);
  }

  void ended(Request& request) const {
    if (is_checked_ && traces_requests_ && OnFerry::handle_of(request) != MPI_REQUEST_NULL) {
      adapter_.info() << "MpiAdapter: RemoveRequest r=" << OnFerry::handle_of(request);
    }
    request.reset();
  }

  void fail_if_fatal(const char* text) const {
    if (errors_are_fatal) {
      ARCCORE_FATAL("Error in requests management: {0}", String(text));
    }
  }

  OnFerry::Route route;
  const OnFerry::StatNames names;
  NoMpiProfiling default_profiler;
  bool errors_are_fatal = arccoreIsCheck();
  bool prints_errors = !OnFerry::is_switched_on("ARCCORE_NOREPORT_ERROR_MPIREQUEST");

 private:
  void report_request_error(const char* text) const {
    if (prints_errors || errors_are_fatal) {
      adapter_.error() << "MpiAdapter: " << text;
    }
    fail_if_fatal(text);
  }

  MpiAdapter& adapter_;
  std::unique_ptr<IMpiProfiling> owned_profiler_;
  bool is_checked_ = false;
  const bool traces_requests_ = OnFerry::is_switched_on("ARCCORE_TRACE_MPIREQUEST");
  const bool keeps_stacks_ = OnFerry::is_switched_on("ARCCORE_MPIREQUEST_STACKTRACE");
};

}  // namespace Arcane::MessagePassing::Mpi

#endif
