// netgen's map from C++ types to MPI datatypes. Callers add to it.
#ifndef FERRY_COMPAT_NETGEN_DATATYPES_HPP
#define FERRY_COMPAT_NETGEN_DATATYPES_HPP

#include <ferry/compat/netgen/host.hpp>

namespace ngcore {

template <class T>
struct MPI_typetrait {};

namespace ferry_shim {
/// Whether the trait of `T` is one of those below, and not a caller's.
template <class T>
inline constexpr bool kIsPredefined = false;
}  // namespace ferry_shim

#define FERRY_NETGEN_DATATYPE(Type, datatype)                   \
  template <>                                                   \
  inline constexpr bool ferry_shim::kIsPredefined<Type> = true; \
  template <>                                                   \
  struct MPI_typetrait<Type> {                                  \
    static NG_MPI_Datatype MPIType() { return datatype; }       \
  }

FERRY_NETGEN_DATATYPE(bool, NG_MPI_C_BOOL);
FERRY_NETGEN_DATATYPE(char, NG_MPI_CHAR);
FERRY_NETGEN_DATATYPE(short, NG_MPI_SHORT);
FERRY_NETGEN_DATATYPE(int, NG_MPI_INT);
FERRY_NETGEN_DATATYPE(std::size_t, NG_MPI_UINT64_T);
FERRY_NETGEN_DATATYPE(float, NG_MPI_FLOAT);
FERRY_NETGEN_DATATYPE(double, NG_MPI_DOUBLE);
FERRY_NETGEN_DATATYPE(std::complex<double>, NG_MPI_CXX_DOUBLE_COMPLEX);
#if defined(NG_MPI_WRAPPER)
// The host's table has no other one-byte type.
FERRY_NETGEN_DATATYPE(signed char, NG_MPI_CHAR);
FERRY_NETGEN_DATATYPE(unsigned char, NG_MPI_CHAR);
#else
FERRY_NETGEN_DATATYPE(signed char, MPI_SIGNED_CHAR);
FERRY_NETGEN_DATATYPE(unsigned char, MPI_UNSIGNED_CHAR);
#endif

#undef FERRY_NETGEN_DATATYPE

template <class T, std::size_t S>
struct MPI_typetrait<std::array<T, S>> {
  static NG_MPI_Datatype MPIType() {
    static NG_MPI_Datatype committed = [] {
      NG_MPI_Datatype datatype{};
      NG_MPI_Type_contiguous(static_cast<int>(S), MPI_typetrait<T>::MPIType(), &datatype);
      NG_MPI_Type_commit(&datatype);
      return datatype;
    }();
    return committed;
  }
};

/// Takes no part in overloading if `T` has no trait.
template <class T, class = decltype(MPI_typetrait<T>::MPIType())>
NG_MPI_Datatype GetMPIType() {
  return MPI_typetrait<T>::MPIType();
}

template <class T>
NG_MPI_Datatype GetMPIType(T& /*example*/) {
  return GetMPIType<T>();
}

}  // namespace ngcore

#endif
