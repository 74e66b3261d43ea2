// Framed messages between the two ranks of a pair.
#include <cmath>

#include "operations/common.hpp"
#include "operations/lists.hpp"

namespace bench {
namespace {

constexpr int kStreamLength = 32;
constexpr int kMatrixPadding = 3;

void c_send(const Job& job, ferry_view message) { must(ferry_send(job.comm, &message, job.peer)); }
void c_receive(const Job& job, ferry_view room) {
  must(ferry_receive(job.comm, &room, nullptr, job.peer));
}

void c_send_block(Job& job) {
  job.in_pairs([&] { c_send(job, sequence(job, job.in)); },
               [&] { c_receive(job, sequence(job, job.out)); });
}

void cpp_send_block(Job& job) {
  auto room = span(job, job.out);
  job.in_pairs([&] { job.cpp.send(span(job, job.in), job.peer); },
               [&] { job.cpp.receive(room, job.peer); });
}

void c_send_value(Job& job) {
  job.in_pairs([&] { c_send(job, ferry::detail::scalar_view(static_cast<double*>(job.in))); },
               [&] { c_receive(job, ferry::detail::scalar_view(static_cast<double*>(job.out))); });
}

void cpp_send_value(Job& job) {
  job.in_pairs([&] { job.cpp.send(*static_cast<double*>(job.in), job.peer); },
               [&] { job.cpp.receive(*static_cast<double*>(job.out), job.peer); });
}

template <Step kSend>
void stream(Job& job) {
  for (int i = 0; i < kStreamLength; ++i) {
    kSend(job);
  }
}

void c_exchange(Job& job) {
  if (job.peer < job.size) {
    c_send(job, sequence(job, job.in));
    c_receive(job, sequence(job, job.out));
  }
}

void c_send_vector(Job& job) {
  job.in_pairs([&] { c_send(job, sequence(job, job.items.data())); },
               [&] {
                 ferry_view room = sequence(job, nullptr);
                 const ferry_sink sink = into_received(job);
                 must(ferry_receive(job.comm, &room, &sink, job.peer));
               });
}

void cpp_send_vector(Job& job) {
  job.in_pairs([&] { job.cpp.send(job.items, job.peer); },
               [&] { job.cpp.receive(job.received, job.peer); });
}

void c_send_and_peek(Job& job) {
  job.in_pairs([&] { c_send(job, sequence(job, job.items.data())); },
               [&] {
                 ferry_view next{};
                 must(ferry_peek(job.comm, &next, job.peer));
                 job.received.resize(next.rows);
                 next.data = job.received.data();
                 c_receive(job, next);
               });
}

/// A nearly square matrix with padded columns.
struct Matrix {
  int rows, cols, stride;
  std::shared_ptr<MPI_Datatype> datatype;
};

void padded_matrix(Job& job) {
  const int rows = static_cast<int>(std::sqrt(job.count));
  Matrix matrix{rows, job.count / rows, rows + kMatrixPadding, nullptr};
  matrix.datatype.reset(new MPI_Datatype, [](MPI_Datatype* datatype) {
    MPI_Type_free(datatype);
    delete datatype;
  });
  MPI_Type_vector(matrix.cols, matrix.rows, matrix.stride, job.datatype, matrix.datatype.get());
  MPI_Type_commit(matrix.datatype.get());
  const std::size_t extent = static_cast<std::size_t>(matrix.cols) * matrix.stride;
  job.use_buffers(extent, extent);
  job.state = matrix;
}

void mpi_send_matrix(Job& job) {
  MPI_Datatype matrix = *std::any_cast<Matrix&>(job.state).datatype;
  job.in_pairs([&] { MPI_Send(job.in, 1, matrix, job.peer, kTag, job.mpi); },
               [&] { MPI_Recv(job.out, 1, matrix, job.peer, kTag, job.mpi, MPI_STATUS_IGNORE); });
}

void c_send_matrix(Job& job) {
  const auto& matrix = std::any_cast<Matrix&>(job.state);
  const auto view = [&](void* data) {
    return ferry_view{data, job.type, FERRY_MATRIX, matrix.rows, matrix.cols, matrix.stride};
  };
  job.in_pairs([&] { c_send(job, view(job.in)); }, [&] { c_receive(job, view(job.out)); });
}

void mpi_send_list(Job& job) {
  const auto send = [&] {
    const bool whole = pack_list(job);
    MPI_Send(job.packed.data(), length(job.packed), MPI_DOUBLE, job.peer, kTag, job.mpi);
    for (std::size_t i = 0; !whole && i < job.parts.size(); ++i) {
      const Values& part = job.parts[i];
      MPI_Isend(part.data(), length(part), MPI_DOUBLE, job.peer, kTag, job.mpi, job.request());
    }
  };
  const auto receive = [&] {
    mpi_receive_vector(job, job.packed, job.peer);
    const bool whole = unpack_list(job);
    for (std::size_t i = 0; !whole && i < job.received_parts.size(); ++i) {
      Values& part = job.received_parts[i];
      MPI_Irecv(part.data(), length(part), MPI_DOUBLE, job.peer, kTag, job.mpi, job.request());
    }
  };
  job.in_pairs(send, receive);
  job.wait_all();
}

void c_send_list(Job& job) {
  const ferry_parts_sink sink = into_received_parts(job);
  job.in_pairs(
      [&] { must(ferry_send_list(job.comm, c_parts(job), kListParts, job.type, job.peer)); },
      [&] { must(ferry_receive_list(job.comm, &sink, job.type, job.peer)); });
}

void cpp_send_list(Job& job) {
  job.in_pairs([&] { job.cpp.send(job.parts, job.peer); },
               [&] { job.cpp.receive(job.received_parts, job.peer); });
}

/// Each rank learns how many messages were sent to it, and all learn whether any count is off.
void mpi_check_drained(Job& job) {
  MPI_Alltoall(job.sent.counts.data(), 1, MPI_INT, job.arriving.counts.data(), 1, MPI_INT, job.mpi);
  int unreceived = job.arriving.pack();
  MPI_Allreduce(MPI_IN_PLACE, &unreceived, 1, MPI_INT, MPI_MAX, job.mpi);
}

void c_check_drained(Job& job) {
  int source = 0;
  ferry_view first{};
  must(ferry_check_drained(job.comm, &source, &first));
}

}  // namespace

Operations framed_operations() {
  constexpr Group kGroup = Group::kFramed;
  constexpr Range kStream{32 * kKiB, true, false, false};
  constexpr Range kMatrix{64 * kMiB, true, false, true};
  return {
      {"send_value", kGroup, kOneValue, one_block, mpi_send_block, c_send_value, cpp_send_value},
      {"send", kGroup, kBuffer, one_block, mpi_send_block, c_send_block, cpp_send_block},
      {"send_stream", kGroup, kStream, one_block, stream<mpi_send_block>, stream<c_send_block>},
      {"send_both_ways", kGroup, kBuffer, one_block, mpi_exchange_blocks, c_exchange},
      {"send_vector", kGroup, kVector, one_vector, mpi_send_vector, c_send_vector, cpp_send_vector},
      {"send_peek", kGroup, kList, one_vector, mpi_send_vector, c_send_and_peek},
      {"send_matrix", kGroup, kMatrix, padded_matrix, mpi_send_matrix, c_send_matrix},
      {"send_list", kGroup, kList, one_list, mpi_send_list, c_send_list, cpp_send_list},
      {"check_drained", kGroup, kNoData, no_data, mpi_check_drained, c_check_drained},
  };
}

}  // namespace bench
