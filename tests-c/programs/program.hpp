// A whole parallel program as data: the calls of every rank.
#ifndef FERRY_TESTS_PROGRAMS_PROGRAM_HPP
#define FERRY_TESTS_PROGRAMS_PROGRAM_HPP

#include <chrono>
#include <string>
#include <variant>
#include <vector>

#include "model/collective.hpp"
#include "model/comm.hpp"
#include "model/transfer.hpp"

namespace model {

struct Step {
  std::variant<Collective, Transfer> call;
  std::chrono::microseconds delay{0};
};

using Steps = std::vector<Step>;
using Program = std::vector<Steps>;

enum class Collectives { kNone, kByMpi, kOnLane };

/// A program that finishes without an error.
Program correct_program(Random& random, int ranks, Collectives collectives);

/// Removes, doubles or changes one call of one rank, and says what it did.
std::string mutate(Random& random, Program& program);

std::string describe(const Program& program);

/// Whether every call meets its counterparts. A change can leave that true.
bool is_consistent(const Program& program);

struct Run {
  std::string wrong_result;  ///< Given without an error.
  std::string report;        ///< The first error.
};

/// Runs this rank's steps up to its first error. All ranks return, whatever the program is.
Run run(const Comm& comm, const Program& program, Collectives collectives);

}  // namespace model

#endif
