// Plain messages, beside the very MPI calls that they make.
#include <array>

#include "operations/common.hpp"

namespace bench {
namespace {

using Requests = std::array<MPI_Request, 2>;

void c_send_block(const Job& job, const void* data) {
  must(ferry_plain_send(job.comm, data, job.count, job.type, job.peer, kTag));
}

void c_send(Job& job) {
  job.in_pairs(
      [&] { c_send_block(job, job.in); },
      [&] {
        must(ferry_plain_receive(job.comm, job.out, job.count, job.type, job.peer, kTag, nullptr));
      });
}

void c_receive_any(Job& job) {
  const ferry_sink sink = into_received(job);
  job.in_pairs(
      [&] { c_send_block(job, job.items.data()); },
      [&] { must(ferry_plain_receive_any(job.comm, &sink, job.type, job.peer, kTag, nullptr)); });
}

void c_receive_matched(Job& job) {
  const auto receive = [&] {
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    std::int64_t count = 0;
    must(ferry_plain_match(job.comm, job.peer, kTag, true, nullptr, &message, &status));
    must(ferry_plain_count(&status, job.type, &count));
    job.received.resize(count);
    must(ferry_plain_receive_matched(job.comm, job.received.data(), count, job.type, &message,
                                     nullptr));
  };
  job.in_pairs([&] { c_send_block(job, job.items.data()); }, receive);
}

void c_send_receive(Job& job) {
  if (job.peer < job.size) {
    must(ferry_plain_send_receive(job.comm, job.in, job.count, job.peer, kTag, job.out, job.count,
                                  job.peer, kTag, job.type, nullptr));
  }
}

Requests mpi_start(const Job& job) {
  Requests requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  if (job.peer < job.size) {
    MPI_Irecv(job.out, job.count, job.datatype, job.peer, kTag, job.mpi, &requests.front());
    MPI_Isend(job.in, job.count, job.datatype, job.peer, kTag, job.mpi, &requests.back());
  }
  return requests;
}

Requests c_start(const Job& job) {
  Requests requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  if (job.peer < job.size) {
    must(ferry_plain_start_receive(job.comm, job.out, job.count, job.type, job.peer, kTag,
                                   &requests.front()));
    must(ferry_plain_start_send(job.comm, job.in, job.count, job.type, job.peer, kTag, false,
                                &requests.back()));
  }
  return requests;
}

void mpi_wait_all(Job& job) { MPI_Waitall(2, mpi_start(job).data(), MPI_STATUSES_IGNORE); }
void c_wait_all(Job& job) { must(ferry_wait_all(job.comm, c_start(job).data(), 2, nullptr)); }

void mpi_wait_any(Job& job) {
  Requests requests = mpi_start(job);
  for (int finished = 0, index = 0; finished < 2; ++finished) {
    MPI_Waitany(2, requests.data(), &index, MPI_STATUS_IGNORE);
  }
}

void c_wait_any(Job& job) {
  Requests requests = c_start(job);
  for (int finished = 0, index = 0; finished < 2; ++finished) {
    must(ferry_wait_any(job.comm, requests.data(), 2, &index, nullptr));
  }
}

void mpi_test_all(Job& job) {
  Requests requests = mpi_start(job);
  for (int done = 0; done == 0;) {
    MPI_Testall(2, requests.data(), &done, MPI_STATUSES_IGNORE);
  }
}

void c_test_all(Job& job) {
  Requests requests = c_start(job);
  for (bool done = false; !done;) {
    must(ferry_test_all(job.comm, requests.data(), 2, &done, nullptr));
  }
}

/// A handle without the private duplicate, so that both sides make one communicator.
void plain_handle(Job& job) {
  ferry_comm* world = nullptr;
  must(ferry_comm_world(0, &world));
  job.state = std::shared_ptr<ferry_comm>(world, ferry_comm_release);
}

const ferry_comm* handle(Job& job) {
  return std::any_cast<std::shared_ptr<ferry_comm>&>(job.state).get();
}

void mpi_duplicate(Job& job) {
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Comm_dup(job.mpi, &made);
  MPI_Barrier(made);
  MPI_Comm_free(&made);
}

void c_duplicate(Job& job) {
  ferry_comm* made = nullptr;
  must(ferry_comm_duplicate(handle(job), &made));
  must(ferry_barrier(made));
  ferry_comm_release(made);
}

void mpi_split(Job& job) {
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Comm_split(job.mpi, job.rank / 2, 0, &made);
  MPI_Barrier(made);
  MPI_Comm_free(&made);
}

void c_split(Job& job) {
  ferry_comm* made = nullptr;
  must(ferry_comm_split(handle(job), job.rank / 2, 0, &made));
  must(ferry_barrier(made));
  ferry_comm_release(made);
}

}  // namespace

Operations plain_operations() {
  constexpr Group kGroup = Group::kPlain;
  constexpr Range kLarge{256 * kMiB, true, false, false};
  constexpr Range kTyped{2 * kMiB, true, false, false};
  constexpr Range kDoubles{2 * kMiB, false, false, false};
  return {
      {"plain_send", kGroup, kLarge, one_block, mpi_send_block, c_send},
      {"plain_receive_any", kGroup, kDoubles, one_vector, mpi_send_vector, c_receive_any},
      {"plain_match", kGroup, kDoubles, one_vector, mpi_send_vector, c_receive_matched},
      {"plain_send_receive", kGroup, kTyped, one_block, mpi_exchange_blocks, c_send_receive},
      {"plain_wait_all", kGroup, kTyped, one_block, mpi_wait_all, c_wait_all},
      {"plain_wait_any", kGroup, kTyped, one_block, mpi_wait_any, c_wait_any},
      {"plain_test_all", kGroup, kTyped, one_block, mpi_test_all, c_test_all},
      {"comm_duplicate", kGroup, kNoData, plain_handle, mpi_duplicate, c_duplicate},
      {"comm_split", kGroup, kNoData, plain_handle, mpi_split, c_split},
  };
}

}  // namespace bench
