// netgen's requests, in every build mode. They hold real MPI requests, so raw ones mix in.
#ifndef FERRY_COMPAT_NETGEN_REQUESTS_HPP
#define FERRY_COMPAT_NETGEN_REQUESTS_HPP

#if !defined(PARALLEL)
#include <ferry/compat/netgen/serial_calls.hpp>
#elif defined(NG_MPI_WRAPPER)
#include <ferry/compat/netgen/forwarded_calls.hpp>
#else
#include <ferry/compat/netgen/native_calls.hpp>
#endif

#include <algorithm>
#include <utility>
#include <vector>

namespace ngcore {

inline void MyMPI_WaitAll(FlatArray<NG_MPI_Request> requests) {
  if (requests.Size() != 0) {
    ferry_shim::wait_all(requests.Data(), requests.Size());
  }
}

/// Returns the index of a request that has finished, and makes it null.
inline int MyMPI_WaitAny(FlatArray<NG_MPI_Request> requests) {
  return ferry_shim::wait_any(requests.Data(), requests.Size());
}

/// Owns one request and waits for it at the latest when destroyed. An error at that point ends the
/// program, since MPI might still write to the buffer.
class NgMPI_Request {
 public:
  NgMPI_Request() = default;
  NgMPI_Request(NG_MPI_Request request) : request_(request) {}
  NgMPI_Request(const NgMPI_Request&) = delete;
  NgMPI_Request(NgMPI_Request&& other) noexcept : request_(other.release()) {}
  NgMPI_Request& operator=(const NgMPI_Request&) = delete;

  /// Waits for the request that it replaces.
  NgMPI_Request& operator=(NgMPI_Request&& other) noexcept {
    NgMPI_Request replaced(std::move(other));
    std::swap(request_, replaced.request_);
    return *this;
  }

  ~NgMPI_Request() { Wait(); }

  void Wait() {
    if (!ferry_shim::is_null(request_)) {
      ferry_shim::wait_all(&request_, 1);
    }
  }

  /// Hands the request, and the duty to wait for it, to the caller.
  operator NG_MPI_Request() && { return release(); }

 private:
  NG_MPI_Request release() { return std::exchange(request_, ferry_shim::null_request()); }

  NG_MPI_Request request_ = ferry_shim::null_request();
};

/// Owns a list of requests, as `NgMPI_Request` owns one. Finished ones keep their place.
class NgMPI_Requests {
 public:
  NgMPI_Requests() = default;

  /// A copy starts empty: only one list may wait for a request. NGSolve's vectors hold such lists.
  NgMPI_Requests(const NgMPI_Requests& /*other*/) {}
  NgMPI_Requests(NgMPI_Requests&& other) noexcept { requests_.swap(other.requests_); }

  /// Waits for the requests that it replaces.
  NgMPI_Requests& operator=(NgMPI_Requests other) noexcept {
    requests_.swap(other.requests_);
    return *this;
  }

  ~NgMPI_Requests() { WaitAll(); }

  NgMPI_Requests& operator+=(NG_MPI_Request request) {
    requests_.push_back(request);
    return *this;
  }

  NgMPI_Requests& operator+=(NgMPI_Request&& request) {
    return *this += static_cast<NG_MPI_Request>(std::move(request));
  }

  /// Forgets all requests without waiting.
  void Reset() { requests_.clear(); }

  /// Calls no MPI if all have finished, so a list may outlive `MPI_Finalize`.
  void WaitAll() {
    if (!std::all_of(requests_.begin(), requests_.end(), ferry_shim::is_null)) {
      ferry_shim::wait_all(requests_.data(), requests_.size());
    }
  }

  /// Returns the index, in the order of adding, of a request that has finished.
  int WaitAny() { return ferry_shim::wait_any(requests_.data(), requests_.size()); }

 private:
  std::vector<NG_MPI_Request> requests_;
};

}  // namespace ngcore

#endif
