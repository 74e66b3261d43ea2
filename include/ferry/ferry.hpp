// Ferry's C++17 API. It converts types and calls <ferry.h>; the work is done in the library.
#ifndef FERRY_FERRY_HPP
#define FERRY_FERRY_HPP

#if __cplusplus < 201703L
#error "<ferry/ferry.hpp> needs C++17. Compile with -std=c++17 or later."
#else

#include <ferry/adapter.hpp>
#include <ferry/comm.hpp>
#include <ferry/environment.hpp>
#include <ferry/error.hpp>
#include <ferry/halo.hpp>
#include <ferry/operations.hpp>
#include <ferry/span.hpp>

#endif
#endif
