// A non-blocking call that owns its buffer.
#ifndef FERRY_PENDING_HPP
#define FERRY_PENDING_HPP

#include <ferry.h>

#include <cstdint>
#include <ferry/detail/access.hpp>
#include <ferry/error.hpp>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#if defined(FERRY_HAS_MPI)

namespace ferry {
namespace detail {

/// An MPI request that never outlives its buffer.
class Request {
 public:
  explicit Request(std::shared_ptr<ferry_comm> comm) : comm_(std::move(comm)) {}
  Request(const Request&) = delete;
  Request(Request&&) = delete;
  Request& operator=(const Request&) = delete;
  Request& operator=(Request&&) = delete;

  ~Request() {
    if (request_ != MPI_REQUEST_NULL) {
      if (is_receive_) {
        ferry_request_cancel(comm_.get(), request_);
      }
      ferry_wait(comm_.get(), &request_, nullptr);
    }
  }

  MPI_Request* start() { return &request_; }

  MPI_Request* start_receive() {
    is_receive_ = true;
    return &request_;
  }

  bool ready() {
    bool done = request_ == MPI_REQUEST_NULL;
    if (!done) {
      check(ferry_test(comm_.get(), &request_, &done, &status_));
    }
    return done;
  }

  const MPI_Status& wait() {
    if (request_ != MPI_REQUEST_NULL) {
      check(ferry_wait(comm_.get(), &request_, &status_));
    }
    return status_;
  }

  [[nodiscard]] bool is_receive() const { return is_receive_; }

 private:
  std::shared_ptr<ferry_comm> comm_;
  MPI_Request request_ = MPI_REQUEST_NULL;
  MPI_Status status_{};
  bool is_receive_ = false;
};

/// Stays at one address while MPI works. The request comes last, so that it ends first.
template <class X>
struct InFlight {
  InFlight(std::shared_ptr<ferry_comm> comm, X&& buffer)
      : x(std::move(buffer)), request(std::move(comm)) {}

  X x;
  std::shared_ptr<void> operation;
  Request request;
};

/// Cuts `x` down to the elements of the message that `status` describes.
template <class X>
void trim(X& x, const MPI_Status& status) {
  std::int64_t count = 0;
  check(ferry_plain_count(&status, type_of<Element<X>>(), &count));
  const auto size = static_cast<std::size_t>(count);
  if constexpr (is_resizable<X>) {
    if (size != items_of(x).size()) {
      // An adapter's resize need not keep the contents.
      const std::vector<Element<X>> kept(items_of(x).data(), items_of(x).data() + size);
      const auto items = resized(x, size);
      for (std::size_t i = 0; i < size; ++i) {
        items[i] = kept[i];
      }
    }
  } else {
    resized(x, size);
  }
}

struct Nothing {};

}  // namespace detail

/// A non-blocking call. It owns the buffer until `wait` hands it back.
/// Dropping it waits for a send or a collective, and cancels a receive.
template <class X = detail::Nothing>
class [[nodiscard]] Pending {
 public:
  /// Whether `wait` would return at once.
  [[nodiscard]] bool ready() { return in_flight().request.ready(); }

  /// Ends the call and returns its buffer. `status`, if given, names a message's source and tag.
  X wait(MPI_Status* status = nullptr) {
    const MPI_Status ended = in_flight().request.wait();
    const auto done = std::move(in_flight_);
    if (status != nullptr) {
      *status = ended;
    }
    if constexpr (detail::is_flat<X>) {
      if (done->request.is_receive()) {
        detail::trim(done->x, ended);
      }
    }
    return std::move(done->x);
  }

 private:
  friend class Comm;

  /// Calls `start(items, in_flight)` once `x` has its final address.
  template <class Start>
  Pending(std::shared_ptr<ferry_comm> comm, X&& x, const Start& start)
      : in_flight_(std::make_unique<detail::InFlight<X>>(std::move(comm), std::move(x))) {
    if constexpr (detail::is_flat<X>) {
      check(start(detail::items_of(in_flight_->x), *in_flight_));
    } else {
      detail::refuse_unless_flat<X>();
    }
  }

  detail::InFlight<X>& in_flight() {
    if (!in_flight_) {
      throw Error(FERRY_ERR_STATE, "this call has already been waited for, or moved from");
    }
    return *in_flight_;
  }

  std::unique_ptr<detail::InFlight<X>> in_flight_;
};

}  // namespace ferry

#endif
#endif
