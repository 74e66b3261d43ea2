// usage: stuck_job MISTAKE
// Makes the mistake, prints the error that Ferry returns, and always ends with a failure.
#include <chrono>
#include <cstdio>
#include <map>
#include <thread>
#include <vector>

#include "model/comm.hpp"
#include "model/values.hpp"

namespace model {
namespace {

ferry_status receive_from(const Comm& comm, int from) {
  double value = 0;
  return receive_value(comm, value, from);
}

ferry_status send_large(const Comm& comm) {
  return send_items(comm, std::vector<double>(1000000), 1);
}

ferry_status send_matrix(const Comm& comm, int to) {
  const std::array<double, 12> values{};
  const ferry_view view = ferry::detail::matrix_view(values.data(), 3, 4, 3);
  return ferry_send(comm, &view, to);
}

ferry_status sleep() {
  std::this_thread::sleep_for(std::chrono::minutes(1));
  return FERRY_OK;
}

/// Each of two ranks has the other's one index as its ghost.
ferry_status update_halo(const Comm& comm, std::int64_t block) {
  const std::int64_t own = comm.rank();
  const std::int64_t ghost = comm.next();
  ferry_halo* halo = nullptr;
  require(ferry_halo_create(comm, &own, 1, &ghost, 1, &halo));
  std::vector<double> values(2 * block);
  return ferry_halo_update(halo, values.data(), &values[block], block, kDouble);
}

using Mistake = ferry_status (*)(const Comm&);

const std::map<std::string, Mistake> kMistakes{
    {"cycle",
     [](const Comm& comm) {
       require(comm.rank() == 0 ? send_matrix(comm, 1) : FERRY_OK);
       return receive_from(comm, comm.next());
     }},
    {"barrier_meets_receive",
     [](const Comm& comm) {
       return comm.rank() == 0 ? ferry_barrier(comm) : receive_from(comm, 0);
     }},
    {"receive_from_finalized",
     [](const Comm& comm) { return comm.rank() == 0 ? receive_from(comm, 1) : FERRY_OK; }},
    {"send_to_finalized",
     [](const Comm& comm) { return comm.rank() == 0 ? send_large(comm) : FERRY_OK; }},
    {"barrier_without_finalized",
     [](const Comm& comm) { return comm.rank() == 1 ? FERRY_OK : ferry_barrier(comm); }},
    {"barrier_without_sleeper",
     [](const Comm& comm) { return comm.rank() == 0 ? ferry_barrier(comm) : sleep(); }},
    {"send_to_sleeper",
     [](const Comm& comm) { return comm.rank() == 0 ? send_large(comm) : sleep(); }},
    {"plain_receive_from_sleeper",
     [](const Comm& comm) {
       return comm.rank() == 0 ? ferry_plain_receive(comm, nullptr, 0, kByte, 1, 7, nullptr)
                               : sleep();
     }},
    {"unreceived",
     [](const Comm& comm) { return comm.rank() == 1 ? send_matrix(comm, 0) : FERRY_OK; }},
    {"small_and_large_halo",
     [](const Comm& comm) { return update_halo(comm, comm.rank() == 0 ? 1 : 100000); }},
    {"two_large_halos", [](const Comm& comm) { return update_halo(comm, 100000 + comm.rank()); }},
    {"two_roots",
     [](const Comm& comm) {
       double value = 0;
       return ferry_broadcast(comm, &value, 1, kDouble, comm.rank());
     }},
    {"two_counts",
     [](const Comm& comm) {
       std::array<double, 4> values{};
       return ferry_all_reduce(comm, values.data(), values.data(), 3 + comm.rank() % 2, kDouble,
                               ferry::detail::builtin_op(FERRY_SUM));
     }},
};

}  // namespace
}  // namespace model

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const model::Comm comm = model::Comm::world(FERRY_PRIVATE);
  const ferry_status status = model::kMistakes.at(argc > 1 ? argv[1] : "")(comm);
  if (status != FERRY_OK) {
    std::fprintf(stderr, "status %d: %s\n", status, ferry_last_error());
  }
  if (status == FERRY_ERR_TIMEOUT) {
    ferry_abort(EXIT_FAILURE);
  }
  MPI_Finalize();
  return EXIT_FAILURE;
}
