// netgen's communicator in the two modes with MPI: its overloads, and what it does on one rank.
#ifndef FERRY_COMPAT_NETGEN_PARALLEL_COMM_HPP
#define FERRY_COMPAT_NETGEN_PARALLEL_COMM_HPP

#include <ferry/compat/netgen/requests.hpp>

#include <memory>

namespace ngcore {

/// Making, copying and destroying one is local. Errors throw `Exception`.
class NgMPI_Comm {
 public:
  class InvalidCommException : public Exception {
   public:
    InvalidCommException() : Exception("Do not have a valid communicator") {}
  };

  /// Invalid, which collectives treat as a single rank.
  NgMPI_Comm() = default;

  /// Invalid for a null handle and while MPI is not running. With `owns`, the last copy frees it.
  NgMPI_Comm(NG_MPI_Comm handle, bool owns = false) : comm(handle) {
    if (!ferry_shim::mpi_is_running() || handle == NG_MPI_COMM_NULL) {
      return;
    }
    calls_ = ferry_shim::Calls(handle);
    if (owns) {
      owner_ = ferry_shim::take_ownership(handle);
    }
    valid_comm = true;
    rank = calls_.rank();
    size = calls_.size();
  }

  NgMPI_Comm(const NgMPI_Comm&) = default;

  /// `other` gives up its share of the ownership and otherwise stays as it was.
  NgMPI_Comm(NgMPI_Comm&& other) noexcept {
    *this = other;
    other.owner_.reset();
  }

  NgMPI_Comm& operator=(const NgMPI_Comm&) = default;
  ~NgMPI_Comm() = default;

  bool ValidCommunicator() const { return valid_comm; }
  int Rank() const { return rank; }
  int Size() const { return size; }

  operator NG_MPI_Comm() const {
    require_valid();
    return comm;
  }

  // Messages are ordinary MPI, and match raw calls.

  template <class T, class = decltype(GetMPIType<T>())>
  void Send(T& value, int dest, int tag) const {
    valid_calls().send(&value, 1, dest, tag);
  }

  void Send(const std::string& text, int dest, int tag) const {
    valid_calls().send(text.data(), text.size(), dest, tag);
  }

  template <class T, class TI, class = decltype(GetMPIType<T>())>
  void Send(FlatArray<T, TI> items, int dest, int tag) const {
    valid_calls().send(items.Data(), items.Size(), dest, tag);
  }

  template <class T, class = decltype(GetMPIType<T>())>
  void Recv(T& value, int source, int tag) const {
    valid_calls().receive(&value, 1, source, tag);
  }

  /// Resizes `text` to fit.
  void Recv(std::string& text, int source, int tag) const {
    valid_calls().receive_resizing<char>(text, source, tag);
  }

  /// The message may be shorter than `items`.
  template <class T, class TI, class = decltype(GetMPIType<T>())>
  void Recv(FlatArray<T, TI> items, int source, int tag) const {
    valid_calls().receive(items.Data(), items.Size(), source, tag);
  }

  /// Resizes `items` to fit.
  template <class T, class TI, class = decltype(GetMPIType<T>())>
  void Recv(Array<T, TI>& items, int source, int tag) const {
    valid_calls().template receive_resizing<T>(items, source, tag);
  }

  template <class T, class = decltype(GetMPIType<T>())>
  NG_MPI_Request ISend(T& value, int dest, int tag) const {
    return valid_calls().start_send(&value, 1, dest, tag);
  }

  template <class T, class = decltype(GetMPIType<T>())>
  NG_MPI_Request ISend(FlatArray<T> items, int dest, int tag) const {
    return valid_calls().start_send(items.Data(), items.Size(), dest, tag);
  }

  template <class T, class = decltype(GetMPIType<T>())>
  NG_MPI_Request IRecv(T& value, int source, int tag) const {
    return valid_calls().start_receive(&value, 1, source, tag);
  }

  template <class T, class = decltype(GetMPIType<T>())>
  NG_MPI_Request IRecv(FlatArray<T> items, int source, int tag) const {
    return valid_calls().start_receive(items.Data(), items.Size(), source, tag);
  }

  template <class T>
  NgMPI_Request IBcast(FlatArray<T> items, int root = 0) const {
    if (size == 1) {
      return {};
    }
    return calls_.start_broadcast(items.Data(), items.Size(), root);
  }

  template <class T, std::size_t S>
  NgMPI_Request IBcast(std::array<T, S>& items, int root = 0) const {
    return IBcast(FlatArray<T>(S, items.data()), root);
  }

  // Blocking collectives may bypass MPI, so every rank must call them through this class.

  void Barrier() const {
    if (size > 1) {
      calls_.barrier();
    }
  }

  /// Returns the result on `root`, and `value` elsewhere.
  template <class T, class = decltype(GetMPIType<T>())>
  T Reduce(T value, const NG_MPI_Op& op, int root = 0) const {
    T result = value;
    if (size > 1) {
      calls_.reduce(value, result, op, root);
    }
    return result;
  }

  template <class T, class = decltype(GetMPIType<T>())>
  T AllReduce(T value, const NG_MPI_Op& op) const {
    if (size > 1) {
      calls_.all_reduce(&value, 1, op);
    }
    return value;
  }

  /// In place.
  template <class T, class = decltype(GetMPIType<T>())>
  void AllReduce(FlatArray<T> items, const NG_MPI_Op& op) const {
    if (size > 1) {
      calls_.all_reduce(items.Data(), items.Size(), op);
    }
  }

  template <class T, class = decltype(GetMPIType<T>())>
  void Bcast(T& value, int root = 0) const {
    if (size > 1) {
      calls_.broadcast(&value, 1, root);
    }
  }

  template <class T, std::size_t S>
  void Bcast(std::array<T, S>& items, int root = 0) const {
    if (size > 1) {
      calls_.broadcast(items.data(), S, root);
    }
  }

  /// Resizes `items` on the receivers.
  template <class T>
  void Bcast(Array<T>& items, int root = 0) const {
    if (size > 1) {
      calls_.broadcast_resizing(items, items.Data(), items.Size(), root);
    }
  }

  /// Resizes `text` on the receivers.
  void Bcast(std::string& text, int root = 0) const {
    if (size > 1) {
      calls_.broadcast_resizing(text, text.data(), text.size(), root);
    }
  }

  template <class T>
  void AllToAll(FlatArray<T> send, FlatArray<T> recv) const {
    ferry_shim::require_entry_per_rank("AllToAll's send array", send, size);
    ferry_shim::require_entry_per_rank("AllToAll's receive array", recv, size);
    if (size > 1) {
      calls_.all_to_all(send.Data(), recv.Data());
    } else {
      recv[0] = send[0];
    }
  }

  /// Rank 0's half of a scatter: rank i gets `send[i]`.
  template <class T>
  void ScatterRoot(FlatArray<T> send) const {
    if (size > 1) {
      require_role(rank == 0, "ScatterRoot is for rank 0; the others call Scatter");
      ferry_shim::require_entry_per_rank("ScatterRoot's array", send, size);
      calls_.scatter_from_first(send.Data());
    }
  }

  template <class T>
  void Scatter(T& recv) const {
    if (size > 1) {
      require_role(rank != 0, "Scatter is not for rank 0, which calls ScatterRoot");
      calls_.scatter_from_first(&recv);
    }
  }

  /// Rank 0's half of a gather. `recv[0]` becomes zero.
  template <class T>
  void GatherRoot(FlatArray<T> recv) const {
    require_role(rank == 0, "GatherRoot is for rank 0; the others call Gather");
    ferry_shim::require_entry_per_rank("GatherRoot's array", recv, size);
    recv[0] = T(0);
    if (size > 1) {
      calls_.gather_to_first(recv.Data());
    }
  }

  template <class T>
  void Gather(T send) const {
    if (size > 1) {
      require_role(rank != 0, "Gather is not for rank 0, which calls GatherRoot");
      calls_.gather_to_first(&send);
    }
  }

  template <class T>
  void AllGather(T value, FlatArray<T> recv) const {
    ferry_shim::require_entry_per_rank("AllGather's array", recv, size);
    if (size > 1) {
      calls_.all_gather(value, recv.Data());
    } else {
      recv[0] = value;
    }
  }

  /// Replaces `recv`, whose row i becomes what rank i addressed to this rank. It may be `send`.
  template <class T>
  void ExchangeTable(DynamicTable<T>& send, DynamicTable<T>& recv, int tag) const {
    ferry_shim::require_entry_per_rank("ExchangeTable's send table", send, size);
    recv = size > 1 ? calls_.exchange_rows(send, size, tag) : ferry_shim::copy_of_first_row(send);
  }

  /// Collective over `procs`, whose order gives the new ranks. Invalid on a rank that is not
  /// listed.
  NgMPI_Comm SubCommunicator(FlatArray<int> procs) const {
    return valid_comm ? NgMPI_Comm(calls_.subgroup(procs), true) : NgMPI_Comm();
  }

 protected:
  NG_MPI_Comm comm{};
  bool valid_comm = false;
  int rank = 0;
  int size = 1;

 private:
  void require_valid() const {
    if (!valid_comm) {
      throw InvalidCommException();
    }
  }

  static void require_role(bool fits, const char* complaint) {
    if (!fits) {
      throw Exception(complaint);
    }
  }

  const ferry_shim::Calls& valid_calls() const {
    require_valid();
    return calls_;
  }

  std::shared_ptr<void> owner_;
  ferry_shim::Calls calls_;
};

}  // namespace ngcore

#endif
