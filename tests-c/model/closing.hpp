// Freeing a communicator never waits, so Ferry finishes the job whenever it frees a later one.
#ifndef FERRY_TESTS_MODEL_CLOSING_HPP
#define FERRY_TESTS_MODEL_CLOSING_HPP

#include <thread>

#include "comm.hpp"
#include "usage.hpp"

namespace model {

/// Frees idle communicators until only the lane of the world's private duplicate is left, which
/// lasts for the job. False if that never happens.
inline bool freed_lanes_are_unmapped() {
  const int lasting = Comm::world(FERRY_PRIVATE).lane().neighbours > 0 ? 1 : 0;
  const double start = MPI_Wtime();
  while (lane_mappings() > lasting && MPI_Wtime() < start + 30) {
    MPI_Comm idle = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_SELF, &idle);
    const Comm freed_at_once = Comm::wrap(idle, FERRY_OWNED);
    std::this_thread::yield();
  }
  return lane_mappings() == lasting;
}

}  // namespace model

#endif
