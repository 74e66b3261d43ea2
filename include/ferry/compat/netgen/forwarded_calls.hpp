// Run-time-wrapper mode: forwards to the table of MPI functions that netgen fills when it loads
// an MPI. That MPI is unknown at build time, so there is no mpi.h and no Ferry call here.
// native_calls.hpp has the same names.
#ifndef FERRY_COMPAT_NETGEN_FORWARDED_CALLS_HPP
#define FERRY_COMPAT_NETGEN_FORWARDED_CALLS_HPP

#include <ferry/compat/netgen/datatypes.hpp>

#include <dlfcn.h>

#include <cstring>
#include <limits>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace ngcore::ferry_shim {

inline int int_count(std::size_t count) {
  if (count > static_cast<std::size_t>(std::numeric_limits<int>::max())) {
    throw Exception(std::to_string(count) +
                    " elements are more than netgen's run-time MPI wrapper can pass in one call; "
                    "build netgen with USE_MPI_WRAPPER=OFF");
  }
  return static_cast<int>(count);
}

/// The table's functions take `void*` for what they only read.
template <class T>
void* readable(const T* data) {
  return const_cast<T*>(data);
}

/// netgen loads Open MPI, where this constant is -1, or a relative of MPICH, where it is -2.
inline bool is_open_mpi() { return NG_MPI_ANY_SOURCE == -1; }

struct Envelope {
  int source;
  int tag;
};

/// The host's status is opaque. Open MPI's starts with the envelope; MPICH's has two ints before.
inline Envelope envelope_of(const NG_MPI_Status& status) {
  std::array<int, 4> fields{};
  static_assert(sizeof fields <= sizeof status);
  std::memcpy(fields.data(), &status, sizeof fields);
  return is_open_mpi() ? Envelope{fields[0], fields[1]} : Envelope{fields[2], fields[3]};
}

inline char* make_room(std::string& text, std::size_t count) {
  text.resize(count);
  return text.data();
}

template <class T, class TI>
T* make_room(Array<T, TI>& items, std::size_t count) {
  items.SetSize(count);
  return items.Data();
}

/// The table lacks `MPI_Finalized`, but netgen makes the symbols of its MPI global.
inline bool mpi_has_ended() {
  auto* const ask = reinterpret_cast<int (*)(int*)>(dlsym(RTLD_DEFAULT, "MPI_Finalized"));
  int finalized = 0;
  if (ask != nullptr) {
    ask(&finalized);
  }
  return finalized != 0;
}

inline bool mpi_is_running() {
  int initialized = 0;
  try {
    NG_MPI_Initialized(&initialized);
  } catch (const std::runtime_error&) {
    return false;  // Every entry throws until an MPI is loaded.
  }
  return initialized != 0;
}

/// The last copy of the result frees `comm`, unless MPI has ended by then.
inline std::shared_ptr<void> take_ownership(NG_MPI_Comm comm) {
  return {nullptr, [comm](void* /*nothing*/) mutable {
            if (!mpi_has_ended()) {
              NG_MPI_Comm_free(&comm);
            }
          }};
}

inline NG_MPI_Request null_request() { return NG_MPI_REQUEST_NULL; }

inline bool is_null(NG_MPI_Request request) { return request.value == NG_MPI_REQUEST_NULL.value; }

// For MPICH the table packs an array of requests in place and never unpacks it, which spoils the
// caller's slots. So the caller's array is never passed on.

inline void wait_all(NG_MPI_Request* requests, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    NG_MPI_Wait(&requests[i], NG_MPI_STATUS_IGNORE);
  }
}

inline int wait_any(NG_MPI_Request* requests, std::size_t count) {
  std::vector<NG_MPI_Request> copy(requests, requests + count);
  int index = -1;
  NG_MPI_Waitany(int_count(count), copy.data(), &index, NG_MPI_STATUS_IGNORE);
  if (index >= 0) {
    requests[index] = is_open_mpi() ? copy[static_cast<std::size_t>(index)] : null_request();
  }
  return index;
}

/// The calls on one communicator, which it does not own.
class Calls {
 public:
  Calls() = default;
  explicit Calls(NG_MPI_Comm comm) : comm_(comm) {}

  int rank() const {
    int rank = 0;
    NG_MPI_Comm_rank(comm_, &rank);
    return rank;
  }

  int size() const {
    int size = 0;
    NG_MPI_Comm_size(comm_, &size);
    return size;
  }

  template <class T>
  void send(const T* data, std::size_t count, int to, int tag) const {
    NG_MPI_Send(readable(data), int_count(count), GetMPIType<T>(), to, tag, comm_);
  }

  template <class T>
  void receive(T* data, std::size_t count, int from, int tag) const {
    NG_MPI_Recv(data, int_count(count), GetMPIType<T>(), from, tag, comm_, NG_MPI_STATUS_IGNORE);
  }

  template <class T, class Container>
  void receive_resizing(Container& items, int from, int tag) const {
    NG_MPI_Status status{};
    NG_MPI_Probe(from, tag, comm_, &status);
    int count = 0;
    NG_MPI_Get_count(&status, GetMPIType<T>(), &count);
    if (count < 0) {
      throw Exception("Recv: the message is not a whole number of elements, or has too many");
    }
    const Envelope probed = envelope_of(status);
    const auto length = static_cast<std::size_t>(count);
    receive(make_room(items, length), length, from == NG_MPI_ANY_SOURCE ? probed.source : from,
            tag == NG_MPI_ANY_TAG ? probed.tag : tag);
  }

  template <class T>
  NG_MPI_Request start_send(const T* data, std::size_t count, int to, int tag) const {
    NG_MPI_Request request{};
    NG_MPI_Isend(readable(data), int_count(count), GetMPIType<T>(), to, tag, comm_, &request);
    return request;
  }

  template <class T>
  NG_MPI_Request start_receive(T* data, std::size_t count, int from, int tag) const {
    NG_MPI_Request request{};
    NG_MPI_Irecv(data, int_count(count), GetMPIType<T>(), from, tag, comm_, &request);
    return request;
  }

  /// Tables before v6.2.2501 lack this entry, so its name is looked up only on use.
  template <class T>
  NG_MPI_Request start_broadcast(T* data, std::size_t count, int root) const {
    NG_MPI_Request request{};
    NG_MPI_Ibcast(data, int_count(count), GetMPIType<T>(), root, comm_, &request);
    return request;
  }

  void barrier() const { NG_MPI_Barrier(comm_); }

  template <class T>
  void reduce(const T& value, T& result, NG_MPI_Op op, int root) const {
    NG_MPI_Reduce(readable(&value), &result, 1, GetMPIType<T>(), op, root, comm_);
  }

  template <class T>
  void all_reduce(T* data, std::size_t count, NG_MPI_Op op) const {
    NG_MPI_Allreduce(NG_MPI_IN_PLACE, data, int_count(count), GetMPIType<T>(), op, comm_);
  }

  // The table would compare `unsigned char` as signed, so it is reduced as `int`.

  void reduce(const unsigned char& value, unsigned char& result, NG_MPI_Op op, int root) const {
    int wide = result;
    reduce(int{value}, wide, op, root);
    result = static_cast<unsigned char>(wide);
  }

  void all_reduce(unsigned char* data, std::size_t count, NG_MPI_Op op) const {
    std::vector<int> wide(data, data + count);
    all_reduce(wide.data(), count, op);
    std::transform(wide.begin(), wide.end(), data,
                   [](int value) { return static_cast<unsigned char>(value); });
  }

  template <class T>
  void broadcast(T* data, std::size_t count, int root) const {
    NG_MPI_Bcast(data, int_count(count), GetMPIType<T>(), root, comm_);
  }

  template <class T, class Container>
  void broadcast_resizing(Container& items, const T* /*data*/, std::size_t count, int root) const {
    broadcast(&count, 1, root);
    int_count(count);  // Every rank refuses a count that is too large, before it allocates.
    broadcast(make_room(items, count), count, root);
  }

  template <class T>
  void all_to_all(const T* outgoing, T* incoming) const {
    NG_MPI_Alltoall(readable(outgoing), 1, GetMPIType<T>(), incoming, 1, GetMPIType<T>(), comm_);
  }

  template <class T>
  void scatter_from_first(T* data) const {
    void* const own = rank() == 0 ? NG_MPI_IN_PLACE : data;
    NG_MPI_Scatter(data, 1, GetMPIType<T>(), own, 1, GetMPIType<T>(), 0, comm_);
  }

  template <class T>
  void gather_to_first(T* data) const {
    void* const own = rank() == 0 ? NG_MPI_IN_PLACE : data;
    NG_MPI_Gather(own, 1, GetMPIType<T>(), data, 1, GetMPIType<T>(), 0, comm_);
  }

  template <class T>
  void all_gather(const T& value, T* values) const {
    NG_MPI_Allgather(readable(&value), 1, GetMPIType<T>(), values, 1, GetMPIType<T>(), comm_);
  }

  /// The table has no `Alltoallv`, so the rows travel as messages with the caller's tag.
  template <class T>
  DynamicTable<T> exchange_rows(DynamicTable<T>& outgoing, int ranks, int tag) const {
    const auto peers = static_cast<std::size_t>(ranks);
    Array<int> offered(peers);
    Array<int> expected(peers);
    for (std::size_t peer = 0; peer < peers; ++peer) {
      offered[peer] = int_count(outgoing[peer].Size());
    }
    all_to_all(offered.Data(), expected.Data());
    DynamicTable<T> incoming(expected, true);
    std::vector<NG_MPI_Request> requests;
    for (int peer = 0; peer < ranks; ++peer) {
      if (const FlatArray<T> row = incoming[peer]; row.Size() != 0) {
        requests.push_back(start_receive(row.Data(), row.Size(), peer, tag));
      }
      if (const FlatArray<T> row = outgoing[peer]; row.Size() != 0) {
        requests.push_back(start_send(row.Data(), row.Size(), peer, tag));
      }
    }
    wait_all(requests.data(), requests.size());
    return incoming;
  }

  /// The table has no `Group_free`, so each call leaves two small groups behind.
  NG_MPI_Comm subgroup(FlatArray<int> ranks) const {
    constexpr int kHostsGroupTag = 4242;
    if (std::count(ranks.Data(), ranks.Data() + ranks.Size(), rank()) == 0) {
      return NG_MPI_COMM_NULL;
    }
    NG_MPI_Group everyone{};
    NG_MPI_Group listed{};
    NG_MPI_Comm made{};
    NG_MPI_Comm_group(comm_, &everyone);
    NG_MPI_Group_incl(everyone, int_count(ranks.Size()), ranks.Data(), &listed);
    NG_MPI_Comm_create_group(comm_, listed, kHostsGroupTag, &made);
    return made;
  }

 private:
  NG_MPI_Comm comm_{};
};

}  // namespace ngcore::ferry_shim

#endif
