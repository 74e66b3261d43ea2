// Stands in for boost.cpp where Boost.MPI is missing, or was built with another MPI.
#include "harness/operation.hpp"

bench::Step bench::boost_step(std::string_view /*operation*/) { return nullptr; }
