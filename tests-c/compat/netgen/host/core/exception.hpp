// A stand-in for netgen's exception.
#ifndef FERRY_TESTS_NETGEN_EXCEPTION_HPP
#define FERRY_TESTS_NETGEN_EXCEPTION_HPP

#include <stdexcept>

namespace ngcore {

struct Exception : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace ngcore

#endif
