// The operations that Boost.MPI has, written as its users would.
#include <boost/mpi/collectives.hpp>
#include <boost/mpi/communicator.hpp>
#include <boost/serialization/vector.hpp>
#include <functional>
#include <map>

#include "harness/operation.hpp"

namespace bench {
namespace {

namespace mpi = boost::mpi;

constexpr int kTag = 2;
using Sum = std::plus<double>;  // NOLINT(modernize-use-transparent-functors): maps to MPI_SUM.

const mpi::communicator& world() {
  static const mpi::communicator comm;
  return comm;
}

double* in(const Job& job) { return static_cast<double*>(job.in); }
double* out(const Job& job) { return static_cast<double*>(job.out); }

void send_block(Job& job) {
  job.in_pairs([&] { world().send(job.peer, kTag, in(job), job.count); },
               [&] { world().recv(job.peer, kTag, out(job), job.count); });
}

template <class T>
void send_object(const Job& job, const T& sent, T& received) {
  job.in_pairs([&] { world().send(job.peer, kTag, sent); },
               [&] { world().recv(job.peer, kTag, received); });
}

void broadcast_block(Job& job) {
  mpi::broadcast(world(), static_cast<double*>(job.in_or_out()), job.count, job.root);
}

template <class T>
void broadcast_object(const Job& job, T& sent, T& received) {
  mpi::broadcast(world(), job.is_root() ? sent : received, job.root);
}

void all_reduce(Job& job) { mpi::all_reduce(world(), in(job), job.count, out(job), Sum()); }

}  // namespace

Step boost_step(std::string_view operation) {
  static const std::map<std::string_view, Step> steps{
      {"send_value", send_block},
      {"send", send_block},
      {"plain_send", send_block},
      {"send_vector", [](Job& j) { send_object(j, j.items, j.received); }},
      {"send_list", [](Job& j) { send_object(j, j.parts, j.received_parts); }},
      {"barrier", [](Job& /*j*/) { world().barrier(); }},
      {"broadcast", broadcast_block},
      {"broadcast_value", broadcast_block},
      {"broadcast_any", [](Job& j) { broadcast_object(j, j.items, j.received); }},
      {"broadcast_list", [](Job& j) { broadcast_object(j, j.parts, j.received_parts); }},
      {"reduce", [](Job& j) { mpi::reduce(world(), in(j), j.count, out(j), Sum(), j.root); }},
      {"all_reduce", all_reduce},
      {"all_reduce_value", all_reduce},
      {"scan", [](Job& j) { mpi::scan(world(), in(j), j.count, out(j), Sum()); }},
      {"gather", [](Job& j) { mpi::gather(world(), in(j), j.count, out(j), j.root); }},
      {"scatter", [](Job& j) { mpi::scatter(world(), in(j), out(j), j.count, j.root); }},
      {"all_gather", [](Job& j) { mpi::all_gather(world(), in(j), j.count, out(j)); }},
      {"all_to_all", [](Job& j) { mpi::all_to_all(world(), in(j), j.count, out(j)); }},
      {"gather_value", [](Job& j) { mpi::gather(world(), *in(j), j.received, j.root); }},
      {"scatter_value", [](Job& j) { mpi::scatter(world(), j.items, *out(j), j.root); }},
      {"all_gather_value", [](Job& j) { mpi::all_gather(world(), *in(j), j.received); }},
      {"all_to_all_value", [](Job& j) { mpi::all_to_all(world(), j.items, j.received); }},
      {"gather_any", [](Job& j) { mpi::gather(world(), j.items, j.received_parts, j.root); }},
      {"scatter_any", [](Job& j) { mpi::scatter(world(), j.parts, j.received, j.root); }},
      {"all_gather_any", [](Job& j) { mpi::all_gather(world(), j.items, j.received_parts); }},
      {"all_to_all_any", [](Job& j) { mpi::all_to_all(world(), j.parts, j.received_parts); }},
  };
  const auto found = steps.find(operation);
  return found == steps.end() ? nullptr : found->second;
}

}  // namespace bench
