#pragma once
#include <array>
#include <cstdarg>
#include <cstdio>
#include <stdexcept>

namespace belfem {
/// Not `noreturn`, like BELFEM's own.
__attribute__((format(printf, 1, 2))) inline void raise_error(const char* format, ...) {
  std::array<char, 4096> text{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  throw std::runtime_error(text.data());
}
}  // namespace belfem

#define BELFEM_ERROR(holds, ...) ((holds) ? void() : ::belfem::raise_error(__VA_ARGS__))

#if BELFEM_ASSERTIONS_ACTIVE
#define BELFEM_ASSERT(holds, ...) BELFEM_ERROR(holds, __VA_ARGS__)
#else
#define BELFEM_ASSERT(holds, ...)
#endif
