#pragma once
#ifdef BELFEM_MPI
#include <mpi.h>
#endif

#include "cl_Cell.hpp"
#include "typedefs.hpp"

namespace belfem {
class Communicator {
 public:
#ifdef BELFEM_MPI
  /// MPI must be running.
  void init() {
    world_ = MPI_COMM_WORLD;
    MPI_Comm_rank(world_, &rank_);
    MPI_Comm_size(world_, &size_);
    int* upper_bound = nullptr;
    int found = 0;
    MPI_Comm_get_attr(world_, MPI_TAG_UB, &upper_bound, &found);
    max_tag_ = *upper_bound;
  }
  MPI_Comm& world() { return world_; }
#else
  void init() {
    rank_ = 0;
    size_ = 1;
  }
#endif
  void finalize() { rank_ = size_ = gNoOwner; }
  proc_t rank() const { return rank_; }
  proc_t size() const { return size_; }
  int max_tag() const { return max_tag_; }

 private:
#ifdef BELFEM_MPI
  MPI_Comm world_ = MPI_COMM_NULL;
#endif
  proc_t rank_ = gNoOwner;
  proc_t size_ = gNoOwner;
  int max_tag_ = 0;
};

[[noreturn]] void comm_abort(int code = 1);
}  // namespace belfem
