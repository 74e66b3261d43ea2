// The adapter's waits and tests, and the sub-requests that they run.
#ifndef FERRY_COMPAT_ARCANE_WAITS_IPP
#define FERRY_COMPAT_ARCANE_WAITS_IPP

#include <ferry/compat/arcane/state.ipp>
#include <utility>
#include <vector>

#include "arccore/message_passing/internal/SubRequestCompletionInfo.h"

namespace Arcane::MessagePassing::Mpi {
namespace OnFerry {

/// One wait over Arcane's requests, with their MPI handles and a status for each.
class Wait {
 public:
  Wait(const MpiAdapter::RequestSet& state, MpiLock* lock, ArrayView<Request> requests)
      : state_(state), lock_(lock), requests_(requests), handles_(size()), statuses_(size()) {}

  /// Ends every request. Sub-requests may leave new ones.
  void all() {
    by_mpi([&] {
      if (lock_ == nullptr) {
        state_.route.wait_all(handles_.data(), size(), statuses_.data());
        return;
      }
      for (int i = 0; i < size(); ++i) {
        poll_until(lock_, [&] { return state_.route.test(handles_[i], statuses_[i]); });
      }
    });
    for (int i = 0; i < size(); ++i) {
      retire(i);
    }
  }

  /// Ends the requests that are ready. `blocking` waits for one, unless none is active.
  void some(bool blocking, bool any_active) {
    Scratch<int> indices(size());
    Scratch<MPI_Status> packed(size());
    int finished = 0;
    by_mpi([&] {
      poll_until(lock_, [&] {
        finished = state_.route.finish_some(handles_.data(), size(), blocking && lock_ == nullptr,
                                            indices.data(), packed.data());
        return finished > 0 || !blocking || !any_active;
      });
    });
    for (int k = 0; k < finished; ++k) {
      statuses_[indices[k]] = packed[k];
      retire(indices[k]);
    }
  }

  /// Runs outside the lock, because sub-requests call the adapter. True if they left work.
  bool run_sub_requests() {
    bool has_work = false;
    for (const auto& [index, sub_request] : std::exchange(sub_requests_, {})) {
      const MPI_Status& status = statuses_[index];
      const Request next = sub_request->executeOnCompletion(
          SubRequestCompletionInfo(MessageRank(status.MPI_SOURCE), MessageTag(status.MPI_TAG)));
      if (is_active(next) || (next.isValid() && next.hasSubRequest())) {
        requests_[index] = next;
        has_work = true;
      }
    }
    return has_work;
  }

  const MPI_Status& status(int index) { return statuses_[index]; }

  static bool is_active(const Request& request) { return handle_of(request) != MPI_REQUEST_NULL; }

 private:
  int size() const { return requests_.size(); }

  /// MPI frees some requests before its error handler throws. The caller must not keep those.
  template <class Call>
  void by_mpi(Call call) {
    for (int i = 0; i < size(); ++i) {
      handles_[i] = handle_of(requests_[i]);
    }
    try {
      call();
    } catch (...) {
      for (int i = 0; i < size(); ++i) {
        if (handles_[i] != handle_of(requests_[i])) {
          state_.ended(requests_[i]);
        }
      }
      throw;
    }
  }

  void retire(int index) {
    if (requests_[index].hasSubRequest()) {
      sub_requests_.emplace_back(index, requests_[index].subRequest());
    }
    state_.ended(requests_[index]);
  }

  const MpiAdapter::RequestSet& state_;
  MpiLock* lock_;
  ArrayView<Request> requests_;
  Scratch<MPI_Request> handles_;
  Scratch<MPI_Status> statuses_;
  std::vector<std::pair<int, Ref<ISubRequest>>> sub_requests_;
};

}  // namespace OnFerry

void MpiAdapter::waitAllRequests(ArrayView<Request> requests) {
  if (requests.size() == 0) {
    return;
  }
  const RequestSet& state = *m_request_set;
  OnFerry::Wait wait(state, m_mpi_lock, requests);
  for (bool has_work = true; has_work;) {
    state.trace(state.names.wait_all, " size=", requests.size());
    const OnFerry::Stopwatch stopwatch;
    wait.all();
    const double seconds = stopwatch.seconds();
    has_work = wait.run_sub_requests();
    m_stat->add(state.names.wait_all, seconds, requests.size());
  }
}

void MpiAdapter::waitSomeRequests(ArrayView<Request> requests, ArrayView<bool> indexes,
                                  bool is_non_blocking) {
  waitSomeRequestsMPI(requests, indexes, {}, is_non_blocking);
}

// The flag of an inactive request is left alone: callers wait again with the same arrays.
void MpiAdapter::waitSomeRequestsMPI(ArrayView<Request> requests, ArrayView<bool> indexes,
                                     ArrayView<MPI_Status> mpi_status, bool is_non_blocking) {
  const int size = requests.size();
  if (size == 0) {
    return;
  }
  if (indexes.size() < size) {
    ARCCORE_FATAL("There are {0} requests, but only {1} done flags", size, indexes.size());
  }
  const RequestSet& state = *m_request_set;
  OnFerry::Scratch<int> active(size);
  int active_count = 0;
  for (int i = 0; i < size; ++i) {
    if (OnFerry::Wait::is_active(requests[i])) {
      active[active_count++] = i;
      indexes[i] = false;
    }
  }
  OnFerry::Wait wait(state, m_mpi_lock, requests);
  const auto run = [&] {
    int done = 0;
    do {
      wait.some(!is_non_blocking, active_count > 0);
      wait.run_sub_requests();
      for (int k = 0; k < active_count; ++k) {
        if (!OnFerry::Wait::is_active(requests[active[k]])) {
          indexes[active[k]] = true;
          if (done < mpi_status.size()) {
            mpi_status[done] = wait.status(active[k]);
          }
          ++done;
        }
      }
    } while (!is_non_blocking && active_count > 0 && done == 0);
  };
  state.trace(state.names.wait_some, " size=", size, " blocking=", !is_non_blocking);
  state.timed(state.names.wait_some, size, [&] {
    OnFerry::explain_timeout(run, is_non_blocking ? "MPI_Testsome" : "MPI_Waitsome", " size=", size,
                             " is_non_blocking=", is_non_blocking);
  });
}

bool MpiAdapter::testRequest(Request& request) {
  if (!request.isValid()) {
    return true;
  }
  MPI_Request handle = OnFerry::handle_of(request);
  MPI_Status status;
  if (!OnFerry::locked(m_mpi_lock, [&] { return m_request_set->route.test(handle, status); })) {
    return false;
  }
  const bool had_sub_request = request.hasSubRequest();
  m_request_set->ended(request);
  if (had_sub_request) {
    ARCCORE_THROW(NotImplementedException, "testRequest() on a request with a sub-request");
  }
  return true;
}

void MpiAdapter::freeRequest(Request& request) {
  MPI_Request handle = OnFerry::handle_of(request);
  if (handle == MPI_REQUEST_NULL) {
    const char* text = "freeRequest() was given a null request";
    warning() << "MpiAdapter: " << text;
    m_request_set->fail_if_fatal(text);
    return;
  }
  OnFerry::locked(m_mpi_lock, [&] {
    OnFerry::check(ferry_request_free(m_request_set->route.comm(), &handle));
  });
  m_request_set->ended(request);
}

}  // namespace Arcane::MessagePassing::Mpi

#endif
