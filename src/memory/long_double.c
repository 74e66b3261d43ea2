/* Reduction kernels for long double, which Rust lacks. They follow the rules of kernel.rs. */
#include <math.h>
#include <stddef.h>

const size_t GLUE_LONG_DOUBLE_SIZE = sizeof(long double);

static long double lesser(long double a, long double b) {
  if (isnan(a) || isnan(b)) {
    return NAN;
  }
  return a < b || (a == b && signbit(a)) ? a : b;
}

#define KERNEL(name, type, result)                                          \
  void name(const void* left, const void* right, void* out, size_t bytes) { \
    for (size_t i = 0; i < bytes / sizeof(type); ++i) {                     \
      const type a = ((const type*)left)[i];                                \
      const type b = ((const type*)right)[i];                               \
      ((type*)out)[i] = (result);                                           \
    }                                                                       \
  }

KERNEL(GLUE_long_sum, long double, a + b)
KERNEL(GLUE_long_product, long double, (a * b))
KERNEL(GLUE_long_min, long double, lesser(a, b))
KERNEL(GLUE_long_max, long double, -lesser(-a, -b))
KERNEL(GLUE_long_complex_product, long double _Complex, (a * b))
