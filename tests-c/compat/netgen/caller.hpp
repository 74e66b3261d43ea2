// What the tests share. They use only names that netgen has in both modes with MPI, so that they
// also compile against its real headers.
#ifndef FERRY_TESTS_NETGEN_CALLER_HPP
#define FERRY_TESTS_NETGEN_CALLER_HPP

#include <ferry/compat/netgen.hpp>

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace caller {

/// Like netgen's `MeshPoint`, it has a field that its datatype skips.
struct Vertex {
  double x = 0;
  double local = -1;
};

template <class T>
std::vector<T> items_of(ngcore::FlatArray<T> items) {
  return {items.Data(), items.Data() + items.Size()};
}

template <class T>
ngcore::FlatArray<T> view_of(std::vector<T>& items) {
  return {items.size(), items.data()};
}

/// The text of the host exception that `call` throws.
template <class Call>
std::string complaint_of(Call call) {
  try {
    call();
  } catch (const ngcore::Exception& error) {
    return error.what();
  }
  return "no exception";
}

}  // namespace caller

namespace ngcore {

// NGSolve declares the template again before it adds to it.
template <typename T>
struct MPI_typetrait;

#if defined(PARALLEL)
template <>
struct MPI_typetrait<caller::Vertex> {
  static NG_MPI_Datatype MPIType() {
    static NG_MPI_Datatype only_x = [] {
      NG_MPI_Datatype datatype{};
      NG_MPI_Type_create_resized(NG_MPI_DOUBLE, 0, sizeof(caller::Vertex), &datatype);
      NG_MPI_Type_commit(&datatype);
      return datatype;
    }();
    return only_x;
  }
};
#endif

}  // namespace ngcore

#endif
