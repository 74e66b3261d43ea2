// netgen's communicator without MPI: collectives act as on one rank, and messages do nothing.
#ifndef FERRY_COMPAT_NETGEN_SERIAL_COMM_HPP
#define FERRY_COMPAT_NETGEN_SERIAL_COMM_HPP

#include <ferry/compat/netgen/requests.hpp>

namespace ngcore {

class NgMPI_Comm {
 public:
  class InvalidCommException : public Exception {
   public:
    InvalidCommException() : Exception("Do not have a valid communicator") {}
  };

  NgMPI_Comm() {}  // Not defaulted, so that an unused one causes no warning.
  NgMPI_Comm(NG_MPI_Comm /*handle*/, bool /*owns*/ = false) {}

  bool ValidCommunicator() const { return false; }
  std::size_t Rank() const { return 0; }
  std::size_t Size() const { return 1; }
  operator NG_MPI_Comm() const { return {}; }

  template <class T>
  void Send(const T& /*message*/, int /*dest*/, int /*tag*/) const {}

  template <class T>
  void Recv(const T& /*room*/, int /*source*/, int /*tag*/) const {}

  template <class T>
  NG_MPI_Request ISend(const T& /*message*/, int /*dest*/, int /*tag*/) const {
    return ferry_shim::null_request();
  }

  template <class T>
  NG_MPI_Request IRecv(const T& /*room*/, int /*source*/, int /*tag*/) const {
    return ferry_shim::null_request();
  }

  template <class T>
  NgMPI_Request IBcast(const T& /*items*/, int /*root*/ = 0) const {
    return {};
  }

  void Barrier() const {}

  template <class T>
  T Reduce(T value, const NG_MPI_Op& /*op*/, int /*root*/ = 0) const {
    return value;
  }

  template <class T>
  T AllReduce(T value, const NG_MPI_Op& /*op*/) const {
    return value;
  }

  template <class T>
  void AllReduce(FlatArray<T> /*items*/, const NG_MPI_Op& /*op*/) const {}

  template <class T>
  void Bcast(const T& /*value*/, int /*root*/ = 0) const {}

  template <class T>
  void AllToAll(FlatArray<T> send, FlatArray<T> recv) const {
    ferry_shim::require_entry_per_rank("AllToAll's send array", send, 1);
    ferry_shim::require_entry_per_rank("AllToAll's receive array", recv, 1);
    recv[0] = send[0];
  }

  template <class T>
  void ScatterRoot(FlatArray<T> /*send*/) const {}

  template <class T>
  void Scatter(T& /*recv*/) const {}

  template <class T>
  void GatherRoot(FlatArray<T> recv) const {
    ferry_shim::require_entry_per_rank("GatherRoot's array", recv, 1);
    recv[0] = T(0);
  }

  template <class T>
  void Gather(const T& /*send*/) const {}

  template <class T>
  void AllGather(T value, FlatArray<T> recv) const {
    ferry_shim::require_entry_per_rank("AllGather's array", recv, 1);
    recv[0] = std::move(value);
  }

  template <class T>
  void ExchangeTable(DynamicTable<T>& send, DynamicTable<T>& recv, int /*tag*/) const {
    ferry_shim::require_entry_per_rank("ExchangeTable's send table", send, 1);
    recv = ferry_shim::copy_of_first_row(send);
  }

  NgMPI_Comm SubCommunicator(FlatArray<int> /*procs*/) const { return *this; }
};

}  // namespace ngcore

#endif
