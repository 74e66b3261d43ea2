// Defines the members of SCTL's class Comm. Make this the only line of sctl/comm.txx:
//   #include <ferry/compat/sctl.hpp>
// C++11. docs/sctl.md has the details.
#ifndef FERRY_COMPAT_SCTL_HPP
#define FERRY_COMPAT_SCTL_HPP

#include <ferry/compat/sctl/redistribute.hpp>

#endif
