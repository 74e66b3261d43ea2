// Stands in for netgen's core/mpi_wrapper.hpp, from v6.2.2404 on. See docs/netgen.md. C++17.
#ifndef FERRY_COMPAT_NETGEN_HPP
#define FERRY_COMPAT_NETGEN_HPP

#if defined(PARALLEL)
#include <ferry/compat/netgen/parallel_comm.hpp>
#else
#include <ferry/compat/netgen/serial_comm.hpp>
#endif

#endif
