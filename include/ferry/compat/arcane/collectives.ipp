// The adapter's collectives. None takes the lock: some callers already hold it.
#ifndef FERRY_COMPAT_ARCANE_COLLECTIVES_IPP
#define FERRY_COMPAT_ARCANE_COLLECTIVES_IPP

#include <ferry/compat/arcane/state.ipp>

namespace Arcane::MessagePassing::Mpi {
namespace OnFerry {

/// Runs a blocking collective: `by_profiler` if a user has set one, else `by_ferry`.
template <class ByProfiler, class ByFerry>
void collective(const MpiAdapter::RequestSet& state, const String& name, Int64 stat_size,
                ByProfiler by_profiler, ByFerry by_ferry) {
  state.trace(name);
  state.timed(name, stat_size, [&] {
    if (IMpiProfiling* profiler = state.route.profiler()) {
      by_profiler(*profiler);
    } else {
      check(by_ferry(state.route.comm()));
    }
  });
}

/// Calls `start(comm, arguments..., &request)`.
template <class Start, class... Arguments>
Request start_collective(const MpiAdapter::RequestSet& state, const String& name, Int64 stat_size,
                         Start start, Arguments... arguments) {
  MPI_Request request = MPI_REQUEST_NULL;
  state.trace(name);
  state.timed(name, stat_size, [&] { check(start(state.route.comm(), arguments..., &request)); });
  return state.started(request);
}

inline const void* input_of(const void* in, const void* out) {
  return in == MPI_IN_PLACE ? out : in;
}

/// An all-to-all in place sends the blocks that it receives.
inline Blocks sent_blocks(const void* in, const int* in_counts, const int* in_offsets,
                          const int* out_counts, const int* out_offsets, int ranks) {
  return in == MPI_IN_PLACE ? Blocks(out_counts, out_offsets, ranks)
                            : Blocks(in_counts, in_offsets, ranks);
}

}  // namespace OnFerry

void MpiAdapter::barrier() { OnFerry::check(ferry_barrier(m_request_set->route.comm())); }

void MpiAdapter::broadcast(void* buf, Int64 nb_elem, Int32 root, MPI_Datatype datatype) {
  OnFerry::collective(
      *m_request_set, m_request_set->names.broadcast, 0,
      [&](IMpiProfiling& profiler) {
        profiler.broadcast(buf, toMPISize(nb_elem), datatype, root, m_communicator);
      },
      [&](const ferry_comm* comm) {
        return ferry_broadcast(comm, buf, nb_elem, ferry_mpi_type(datatype), root);
      });
}

void MpiAdapter::gather(const void* send_buf, void* recv_buf, Int64 nb_elem, Int32 root,
                        MPI_Datatype datatype) {
  OnFerry::collective(
      *m_request_set, m_request_set->names.gather, 0,
      [&](IMpiProfiling& profiler) {
        const int count = toMPISize(nb_elem);
        profiler.gather(send_buf, count, datatype, recv_buf, count, datatype, root, m_communicator);
      },
      [&](const ferry_comm* comm) {
        const void* in = OnFerry::own_block(send_buf, recv_buf, m_comm_rank * nb_elem, datatype);
        return ferry_gather(comm, in, recv_buf, nb_elem, ferry_mpi_type(datatype), root);
      });
}

void MpiAdapter::allGather(const void* send_buf, void* recv_buf, Int64 nb_elem,
                           MPI_Datatype datatype) {
  OnFerry::collective(
      *m_request_set, m_request_set->names.all_gather, 0,
      [&](IMpiProfiling& profiler) {
        const int count = toMPISize(nb_elem);
        profiler.allGather(send_buf, count, datatype, recv_buf, count, datatype, m_communicator);
      },
      [&](const ferry_comm* comm) {
        const void* in = OnFerry::own_block(send_buf, recv_buf, m_comm_rank * nb_elem, datatype);
        return ferry_all_gather(comm, in, recv_buf, nb_elem, ferry_mpi_type(datatype));
      });
}

void MpiAdapter::gatherVariable(const void* send_buf, void* recv_buf, const int* recv_counts,
                                const int* recv_indexes, Int64 nb_elem, Int32 root,
                                MPI_Datatype datatype) {
  OnFerry::collective(
      *m_request_set, m_request_set->names.gather_v, 0,
      [&](IMpiProfiling& profiler) {
        profiler.gatherVariable(send_buf, toMPISize(nb_elem), datatype, recv_buf, recv_counts,
                                recv_indexes, datatype, root, m_communicator);
      },
      [&](const ferry_comm* comm) {
        OnFerry::Blocks out(recv_counts, recv_indexes, m_comm_size, m_comm_rank == root);
        const void* in = OnFerry::own_block(send_buf, recv_buf, out.offset(m_comm_rank), datatype);
        const Int64 count = send_buf == MPI_IN_PLACE ? out.count(m_comm_rank) : nb_elem;
        return ferry_gather_v(comm, in, count, recv_buf, out.counts(), out.offsets(),
                              ferry_mpi_type(datatype), root);
      });
}

void MpiAdapter::allGatherVariable(const void* send_buf, void* recv_buf, const int* recv_counts,
                                   const int* recv_indexes, Int64 nb_elem, MPI_Datatype datatype) {
  OnFerry::collective(
      *m_request_set, m_request_set->names.all_gather_v, 0,
      [&](IMpiProfiling& profiler) {
        profiler.allGatherVariable(send_buf, toMPISize(nb_elem), datatype, recv_buf, recv_counts,
                                   recv_indexes, datatype, m_communicator);
      },
      [&](const ferry_comm* comm) {
        OnFerry::Blocks out(recv_counts, recv_indexes, m_comm_size);
        const void* in = OnFerry::own_block(send_buf, recv_buf, out.offset(m_comm_rank), datatype);
        const Int64 count = send_buf == MPI_IN_PLACE ? out.count(m_comm_rank) : nb_elem;
        return ferry_all_gather_v(comm, in, count, recv_buf, out.counts(), out.offsets(),
                                  ferry_mpi_type(datatype));
      });
}

void MpiAdapter::scatterVariable(const void* send_buf, const int* send_count,
                                 const int* send_indexes, void* recv_buf, Int64 nb_elem, Int32 root,
                                 MPI_Datatype datatype) {
  OnFerry::collective(
      *m_request_set, m_request_set->names.scatter_v, 0,
      [&](IMpiProfiling& profiler) {
        profiler.scatterVariable(send_buf, send_count, send_indexes, datatype, recv_buf,
                                 toMPISize(nb_elem), datatype, root, m_communicator);
      },
      [&](const ferry_comm* comm) {
        OnFerry::Blocks in(send_count, send_indexes, m_comm_size, m_comm_rank == root);
        void* out = OnFerry::own_block(recv_buf, send_buf, in.offset(m_comm_rank), datatype);
        const Int64 count = recv_buf == MPI_IN_PLACE ? in.count(m_comm_rank) : nb_elem;
        return ferry_scatter_v(comm, send_buf, in.counts(), in.offsets(), out, count,
                               ferry_mpi_type(datatype), root);
      });
}

void MpiAdapter::allToAll(const void* send_buf, void* recv_buf, Int32 count,
                          MPI_Datatype datatype) {
  OnFerry::collective(
      *m_request_set, m_request_set->names.all_to_all, 0,
      [&](IMpiProfiling& profiler) {
        profiler.allToAll(send_buf, toMPISize(count), datatype, recv_buf, count, datatype,
                          m_communicator);
      },
      [&](const ferry_comm* comm) {
        return ferry_all_to_all(comm, OnFerry::input_of(send_buf, recv_buf), recv_buf, count,
                                ferry_mpi_type(datatype));
      });
}

void MpiAdapter::allToAllVariable(const void* send_buf, const int* send_counts,
                                  const int* send_indexes, void* recv_buf, const int* recv_counts,
                                  const int* recv_indexes, MPI_Datatype datatype) {
  OnFerry::collective(
      *m_request_set, m_request_set->names.all_to_all_v, 0,
      [&](IMpiProfiling& profiler) {
        profiler.allToAllVariable(send_buf, send_counts, send_indexes, datatype, recv_buf,
                                  recv_counts, recv_indexes, datatype, m_communicator);
      },
      [&](const ferry_comm* comm) {
        OnFerry::Blocks in = OnFerry::sent_blocks(send_buf, send_counts, send_indexes, recv_counts,
                                                  recv_indexes, m_comm_size);
        OnFerry::Blocks out(recv_counts, recv_indexes, m_comm_size);
        return ferry_all_to_all_v(comm, OnFerry::input_of(send_buf, recv_buf), in.counts(),
                                  in.offsets(), recv_buf, out.counts(), out.offsets(),
                                  ferry_mpi_type(datatype));
      });
}

void MpiAdapter::reduce(const void* send_buf, void* recv_buf, Int64 count, MPI_Datatype datatype,
                        MPI_Op op, Int32 root) {
  const auto run = [&] {
    OnFerry::collective(
        *m_request_set, m_request_set->names.reduce, 0,
        [&](IMpiProfiling& profiler) {
          profiler.reduce(send_buf, recv_buf, toMPISize(count), datatype, op, root, m_communicator);
        },
        [&](const ferry_comm* comm) {
          return ferry_reduce(comm, OnFerry::input_of(send_buf, recv_buf), recv_buf, count,
                              ferry_mpi_type(datatype), ferry_mpi_op(op), root);
        });
  };
  OnFerry::explain_timeout(run, "MPI_Reduce send_buf=", send_buf, " recv_buf=", recv_buf,
                           " n=", count, " datatype=", datatype, " op=", op, " root=", root,
                           " NB=", ++m_nb_reduce);
}

void MpiAdapter::allReduce(const void* send_buf, void* recv_buf, Int64 count, MPI_Datatype datatype,
                           MPI_Op op) {
  const auto run = [&] {
    OnFerry::collective(
        *m_request_set, m_request_set->names.all_reduce, count,
        [&](IMpiProfiling& profiler) {
          profiler.allReduce(send_buf, recv_buf, toMPISize(count), datatype, op, m_communicator);
        },
        [&](const ferry_comm* comm) {
          return ferry_all_reduce(comm, OnFerry::input_of(send_buf, recv_buf), recv_buf, count,
                                  ferry_mpi_type(datatype), ferry_mpi_op(op));
        });
  };
  OnFerry::explain_timeout(run, "MPI_Allreduce send_buf=", send_buf, " recv_buf=", recv_buf,
                           " n=", count, " datatype=", datatype, " op=", op,
                           " NB=", ++m_nb_all_reduce);
}

void MpiAdapter::scan(const void* send_buf, void* recv_buf, Int64 count, MPI_Datatype datatype,
                      MPI_Op op) {
  OnFerry::collective(
      *m_request_set, m_request_set->names.scan, count,
      [&](IMpiProfiling& profiler) {
        profiler.scan(send_buf, recv_buf, toMPISize(count), datatype, op, m_communicator);
      },
      [&](const ferry_comm* comm) {
        return ferry_scan(comm, OnFerry::input_of(send_buf, recv_buf), recv_buf, count,
                          ferry_mpi_type(datatype), ferry_mpi_op(op));
      });
}

Request MpiAdapter::nonBlockingBarrier() {
  MPI_Request request = MPI_REQUEST_NULL;
  OnFerry::check(ferry_start_barrier(m_request_set->route.comm(), &request));
  return m_request_set->started(request);
}

Request MpiAdapter::nonBlockingBroadcast(void* buf, Int64 nb_elem, Int32 root,
                                         MPI_Datatype datatype) {
  return OnFerry::start_collective(*m_request_set, m_request_set->names.start_broadcast, 0,
                                   ferry_start_broadcast, buf, nb_elem, ferry_mpi_type(datatype),
                                   root);
}

Request MpiAdapter::nonBlockingGather(const void* send_buf, void* recv_buf, Int64 nb_elem,
                                      Int32 root, MPI_Datatype datatype) {
  const void* in = OnFerry::own_block(send_buf, recv_buf, m_comm_rank * nb_elem, datatype);
  return OnFerry::start_collective(*m_request_set, m_request_set->names.start_gather, 0,
                                   ferry_start_gather, in, recv_buf, nb_elem,
                                   ferry_mpi_type(datatype), root);
}

Request MpiAdapter::nonBlockingAllGather(const void* send_buf, void* recv_buf, Int64 nb_elem,
                                         MPI_Datatype datatype) {
  const void* in = OnFerry::own_block(send_buf, recv_buf, m_comm_rank * nb_elem, datatype);
  return OnFerry::start_collective(*m_request_set, m_request_set->names.start_all_gather, 0,
                                   ferry_start_all_gather, in, recv_buf, nb_elem,
                                   ferry_mpi_type(datatype));
}

Request MpiAdapter::nonBlockingAllToAll(const void* send_buf, void* recv_buf, Int32 count,
                                        MPI_Datatype datatype) {
  return OnFerry::start_collective(*m_request_set, m_request_set->names.start_all_to_all, 0,
                                   ferry_start_all_to_all, OnFerry::input_of(send_buf, recv_buf),
                                   recv_buf, count, ferry_mpi_type(datatype));
}

Request MpiAdapter::nonBlockingAllToAllVariable(const void* send_buf, const int* send_counts,
                                                const int* send_indexes, void* recv_buf,
                                                const int* recv_counts, const int* recv_indexes,
                                                MPI_Datatype datatype) {
  OnFerry::Blocks in = OnFerry::sent_blocks(send_buf, send_counts, send_indexes, recv_counts,
                                            recv_indexes, m_comm_size);
  OnFerry::Blocks out(recv_counts, recv_indexes, m_comm_size);
  return OnFerry::start_collective(*m_request_set, m_request_set->names.start_all_to_all, 0,
                                   ferry_start_all_to_all_v, OnFerry::input_of(send_buf, recv_buf),
                                   in.counts(), in.offsets(), recv_buf, out.counts(), out.offsets(),
                                   ferry_mpi_type(datatype));
}

Request MpiAdapter::nonBlockingAllReduce(const void* send_buf, void* recv_buf, Int64 count,
                                         MPI_Datatype datatype, MPI_Op op) {
  return OnFerry::start_collective(*m_request_set, m_request_set->names.start_all_reduce, count,
                                   ferry_start_all_reduce, OnFerry::input_of(send_buf, recv_buf),
                                   recv_buf, count, ferry_mpi_type(datatype), ferry_mpi_op(op));
}

}  // namespace Arcane::MessagePassing::Mpi

#endif
