// Serial mode: the MPI names that netgen's callers use even without MPI.
#ifndef FERRY_COMPAT_NETGEN_SERIAL_CALLS_HPP
#define FERRY_COMPAT_NETGEN_SERIAL_CALLS_HPP

#include <ferry/compat/netgen/host.hpp>

namespace ngcore {

/// A class, so that overloads can tell it from `int`.
class NG_MPI_Comm {
 public:
  constexpr NG_MPI_Comm(int number = 0) : number_(number) {}
  constexpr operator int() const { return number_; }

 private:
  int number_;
};

// The constants are not `inline`: a libngcore with MPI exports variables of the same names.
constexpr NG_MPI_Comm NG_MPI_COMM_WORLD{12345};
constexpr NG_MPI_Comm NG_MPI_COMM_NULL{10000};

using NG_MPI_Op = int;
using NG_MPI_Datatype = int;
using NG_MPI_Request = int;

constexpr NG_MPI_Op NG_MPI_SUM = 0;
constexpr NG_MPI_Op NG_MPI_MIN = 1;
constexpr NG_MPI_Op NG_MPI_MAX = 2;
constexpr NG_MPI_Op NG_MPI_LOR = 4711;

inline void NG_MPI_Type_contiguous(int /*count*/, NG_MPI_Datatype /*element*/,
                                   NG_MPI_Datatype* /*made*/) {}
inline void NG_MPI_Type_commit(NG_MPI_Datatype* /*datatype*/) {}

template <class T>
struct MPI_typetrait {
  static NG_MPI_Datatype MPIType() { return -1; }
};

template <class T, class = void>
NG_MPI_Datatype GetMPIType() {
  return -1;
}

template <class T>
NG_MPI_Datatype GetMPIType(T& /*example*/) {
  return GetMPIType<T>();
}

namespace ferry_shim {

// Without messages, every request is complete from the start.
inline NG_MPI_Request null_request() { return 0; }
inline bool is_null(NG_MPI_Request /*request*/) { return true; }
inline void wait_all(NG_MPI_Request* /*requests*/, std::size_t /*count*/) {}
inline int wait_any(NG_MPI_Request* /*requests*/, std::size_t /*count*/) { return 0; }

}  // namespace ferry_shim
}  // namespace ngcore

#endif
