// The exception of the C++ API.
#ifndef FERRY_ERROR_HPP
#define FERRY_ERROR_HPP

#include <ferry.h>

#include <cstddef>
#include <stdexcept>
#include <string>

namespace ferry {

/// What a call throws when it fails. `what()` names the cause.
class Error : public std::runtime_error {
 public:
  Error(ferry_status status, const std::string& text) : std::runtime_error(text), status_(status) {}

  [[nodiscard]] ferry_status status() const noexcept { return status_; }

 private:
  ferry_status status_;
};

namespace detail {

[[noreturn]] inline void throw_last_error(ferry_status status) {
  throw Error(status, ferry_last_error());
}

[[noreturn]] inline void throw_wrong_size(ferry_status status, const char* what, std::size_t size,
                                          std::size_t needed) {
  throw Error(status, std::string(what) + " has size " + std::to_string(size) + ", but needs " +
                          std::to_string(needed));
}

inline void require_size(const char* what, std::size_t size, std::size_t needed) {
  if (size != needed) {
    throw_wrong_size(FERRY_ERR_ARGUMENT, what, size, needed);
  }
}

/// Resizing a result would free an input that is the same object.
inline void require_distinct(const void* in, const void* out) {
  if (in == out) {
    throw Error(FERRY_ERR_ARGUMENT,
                "the input and the result are the same object; assign the returned result instead");
  }
}

}  // namespace detail

/// Throws unless `status`, which a function of <ferry.h> has just returned, is `FERRY_OK`.
inline void check(ferry_status status) {
  if (status != FERRY_OK) {
    detail::throw_last_error(status);
  }
}

}  // namespace ferry

#endif
