// Stands in for ESPResSo's utils/mpi/scatter_buffer.hpp. See docs/espresso.md.
#ifndef FERRY_COMPAT_ESPRESSO_HPP
#define FERRY_COMPAT_ESPRESSO_HPP

#include <boost/mpi/communicator.hpp>

#include <ferry.h>

#include <stdexcept>
#include <string>
#include <type_traits>

#if !defined(FERRY_HAS_MPI)
#error "ESPResSo needs MPI, but this Ferry was built with FERRY_MPI=OFF."
#endif

namespace Utils {
namespace Mpi {

/// Hands each rank its share of the root's buffer, which holds all shares in rank order.
///
/// Collective. Every rank, the root too, passes only its own count. The root's buffer is not
/// written; the others receive at `buffer[0]`. Throws `std::runtime_error`.
template <typename T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): the host's signature
void scatter_buffer(T* buffer, int n_elem, boost::mpi::communicator comm, int root = 0) {
  static_assert(std::is_trivially_copy_assignable<T>::value, "elements travel as bytes");
  const ferry_comm* handle = nullptr;
  ferry_status status = ferry_comm_borrow(FERRY_MPI_FAMILY, comm, &handle);
  if (status == FERRY_OK) {
    const ferry_type bytes{FERRY_OPAQUE, sizeof(T), 0};
    status = ferry_scatter_requested(handle, buffer, n_elem, bytes, root);
  }
  if (status != FERRY_OK) {
    throw std::runtime_error(std::string("scatter_buffer: ") + ferry_last_error());
  }
}

}  // namespace Mpi
}  // namespace Utils

#endif
