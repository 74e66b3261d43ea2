// Native mode: turns netgen's arguments into Ferry calls. forwarded_calls.hpp has the same names.
#ifndef FERRY_COMPAT_NETGEN_NATIVE_CALLS_HPP
#define FERRY_COMPAT_NETGEN_NATIVE_CALLS_HPP

#include <ferry/compat/netgen/datatypes.hpp>

#include <ferry.h>
#include <ferry/detail/convert.hpp>

#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

#if !defined(FERRY_HAS_MPI)
#error "netgen is built with USE_MPI, but this Ferry was built with FERRY_MPI=OFF."
#endif

namespace ngcore::ferry_shim {

using ferry::detail::count_of;

[[noreturn]] inline void throw_last_error() {
  throw Exception(std::string("Ferry: ") + ferry_last_error());
}

inline void check(ferry_status status) {
  if (status != FERRY_OK) {
    throw_last_error();
  }
}

/// The trait's datatype. A message needs it to match raw MPI, and a caller's may skip fields.
template <class T>
ferry_type datatype() {
  return ferry::detail::mpi_type(GetMPIType<T>());
}

/// The same for a collective, which spares Ferry the look-up of a predefined datatype.
template <class T>
ferry_type element() {
  return kIsPredefined<T> ? ferry::detail::type_of<T>() : datatype<T>();
}

struct Reduction {
  ferry_type type;
  ferry_op op;
};

/// Sums are what solvers repeat most. Any other operation may be the caller's own, which must see
/// the trait's datatype.
template <class T>
Reduction reduction(MPI_Op op) {
  if (kIsPredefined<T> && op == MPI_SUM) {
    return {element<T>(), ferry::detail::builtin_op(FERRY_SUM)};
  }
  return {datatype<T>(), ferry_mpi_op(op)};
}

template <class T>
ferry_view sequence(const T* data, std::size_t count) {
  ferry_view view = ferry::detail::sequence_view(data, count);
  view.type = element<T>();
  return view;
}

inline char* make_room(std::string& text, std::size_t count) {
  ferry::detail::resize_for_overwrite(text, count);
  return text.data();
}

template <class T, class TI>
T* make_room(Array<T, TI>& items, std::size_t count) {
  // An empty array grows without copying, but a struct may have fields that do not travel.
  if constexpr (std::is_arithmetic_v<T>) {
    items.SetSize0();
  }
  const T* before = items.Data();
  items.SetSize(count);
  if (items.Data() != before) {
    ferry_prepare_buffer(items.Data(), count * sizeof(T));  // Plain receives do not do this.
  }
  return items.Data();
}

template <class Container>
auto resizer(Container& items) {
  return [&items](int /*source*/, ferry_view& view) {
    view.data = make_room(items, static_cast<std::size_t>(view.rows));
  };
}

inline bool mpi_is_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

inline std::shared_ptr<ferry_comm> wrap(MPI_Comm comm, std::uint32_t options) {
  ferry_comm* handle = nullptr;
  check(ferry_comm_wrap(FERRY_MPI_FAMILY, comm, options, &handle));
  return {handle, ferry::detail::ReleaseComm{}};
}

/// The last copy of the result frees `comm`, unless MPI has ended by then.
inline std::shared_ptr<void> take_ownership(MPI_Comm comm) { return wrap(comm, FERRY_OWNED); }

inline MPI_Request null_request() { return MPI_REQUEST_NULL; }

inline bool is_null(MPI_Request request) { return request == MPI_REQUEST_NULL; }

inline void wait_all(MPI_Request* requests, std::size_t count) {
  check(ferry_wait_all(nullptr, requests, count_of(count), nullptr));
}

inline int wait_any(MPI_Request* requests, std::size_t count) {
  int index = MPI_UNDEFINED;
  check(ferry_wait_any(nullptr, requests, count_of(count), &index, nullptr));
  return index;
}

/// The calls on one communicator, which it does not own.
class Calls {
 public:
  Calls() = default;
  explicit Calls(MPI_Comm comm) : handle_(wrap(comm, 0)) {}

  int rank() const { return ferry_comm_rank(handle()); }
  int size() const { return ferry_comm_size(handle()); }

  template <class T>
  void send(const T* data, std::size_t count, int to, int tag) const {
    check(ferry_plain_send(handle(), data, count_of(count), datatype<T>(), to, tag));
  }

  template <class T>
  void receive(T* data, std::size_t count, int from, int tag) const {
    check(ferry_plain_receive(handle(), data, count_of(count), datatype<T>(), from, tag, nullptr));
  }

  template <class T, class Container>
  void receive_resizing(Container& items, int from, int tag) const {
    auto place = resizer(items);
    const ferry_sink sink = ferry::detail::sink_of(place);
    check(ferry_plain_receive_any(handle(), &sink, datatype<T>(), from, tag, nullptr));
  }

  template <class T>
  MPI_Request start_send(const T* data, std::size_t count, int to, int tag) const {
    MPI_Request request = MPI_REQUEST_NULL;
    check(ferry_plain_start_send(handle(), data, count_of(count), datatype<T>(), to, tag, false,
                                 &request));
    return request;
  }

  template <class T>
  MPI_Request start_receive(T* data, std::size_t count, int from, int tag) const {
    MPI_Request request = MPI_REQUEST_NULL;
    check(ferry_plain_start_receive(handle(), data, count_of(count), datatype<T>(), from, tag,
                                    &request));
    return request;
  }

  template <class T>
  MPI_Request start_broadcast(T* data, std::size_t count, int root) const {
    MPI_Request request = MPI_REQUEST_NULL;
    check(ferry_start_broadcast(handle(), data, count_of(count), datatype<T>(), root, &request));
    return request;
  }

  void barrier() const { check(ferry_barrier(handle())); }

  template <class T>
  void reduce(const T& value, T& result, MPI_Op op, int root) const {
    const Reduction how = reduction<T>(op);
    check(ferry_reduce(handle(), &value, &result, 1, how.type, how.op, root));
  }

  template <class T>
  void all_reduce(T* data, std::size_t count, MPI_Op op) const {
    const Reduction how = reduction<T>(op);
    check(ferry_all_reduce(handle(), data, data, count_of(count), how.type, how.op));
  }

  template <class T>
  void broadcast(T* data, std::size_t count, int root) const {
    check(ferry_broadcast(handle(), data, count_of(count), element<T>(), root));
  }

  /// `data` and `count` are those of `items` before the call.
  template <class T, class Container>
  void broadcast_resizing(Container& items, const T* data, std::size_t count, int root) const {
    ferry_view view = sequence(data, count);
    auto place = resizer(items);
    const ferry_sink sink = ferry::detail::sink_of(place);
    check(ferry_broadcast_any(handle(), &view, &sink, root));
  }

  template <class T>
  void all_to_all(const T* outgoing, T* incoming) const {
    check(ferry_all_to_all(handle(), outgoing, incoming, 1, element<T>()));
  }

  /// Rank 0 passes one element a rank and keeps its own; the others pass room for one.
  template <class T>
  void scatter_from_first(T* data) const {
    check(ferry_scatter(handle(), data, data, 1, element<T>(), 0));
  }

  /// Rank 0 passes room for one element a rank, with its own in place; the others pass theirs.
  template <class T>
  void gather_to_first(T* data) const {
    check(ferry_gather(handle(), data, data, 1, element<T>(), 0));
  }

  template <class T>
  void all_gather(const T& value, T* values) const {
    check(ferry_all_gather(handle(), &value, values, 1, element<T>()));
  }

  template <class T>
  DynamicTable<T> exchange_rows(DynamicTable<T>& outgoing, int ranks, int /*tag*/) const {
    // Among few ranks, an allocation is a visible part of a small exchange.
    const auto peers = static_cast<std::size_t>(ranks);
    std::array<ferry_part, 16> few;
    std::vector<ferry_part> many(peers > few.size() ? peers : 0);
    ferry_part* const parts = many.empty() ? few.data() : many.data();
    for (std::size_t peer = 0; peer < peers; ++peer) {
      const FlatArray<T> row = outgoing[peer];
      parts[peer] = ferry::detail::part_of(row.Data(), row.Size());
    }
    DynamicTable<T> incoming;
    auto place = [&incoming](ferry_part* rows, std::size_t count) {
      Array<int> lengths(count);
      for (std::size_t peer = 0; peer < count; ++peer) {
        lengths[peer] = static_cast<int>(rows[peer].count);  // It was a row's length at the sender.
      }
      incoming = DynamicTable<T>(lengths, true);
      for (std::size_t peer = 0; peer < count; ++peer) {
        rows[peer].data = incoming[peer].Data();
      }
    };
    const ferry_parts_sink sink = ferry::detail::parts_sink_of(place);
    check(ferry_all_to_all_any(handle(), parts, &sink, element<T>()));
    return incoming;
  }

  /// The caller frees the result, which is null on a rank that is not listed.
  MPI_Comm subgroup(FlatArray<int> ranks) const {
    ferry_comm* made = nullptr;
    check(ferry_comm_subgroup(handle(), ranks.Data(), static_cast<int>(ranks.Size()), &made));
    return made == nullptr ? MPI_COMM_NULL : ferry_comm_detach(made);
  }

 private:
  const ferry_comm* handle() const { return handle_.get(); }

  std::shared_ptr<ferry_comm> handle_;
};

}  // namespace ngcore::ferry_shim

#endif
