/* MPI's macros that mpi-sys leaves out. */
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(OPEN_MPI)
#include <mpi-ext.h>
const uint32_t GLUE_FAMILY = 1;
#else
const uint32_t GLUE_FAMILY = 2;
#endif

void* const GLUE_IN_PLACE = MPI_IN_PLACE;  // NOLINT(performance-no-int-to-ptr): MPI's own cast
const MPI_Datatype GLUE_BYTE = MPI_BYTE;
const int GLUE_TAG_UB = MPI_TAG_UB;
const int GLUE_ROOT = MPI_ROOT;
const int GLUE_MAX_ERROR_STRING = MPI_MAX_ERROR_STRING;
const int GLUE_COMBINER_NAMED = MPI_COMBINER_NAMED;
const int GLUE_COMBINER_DUP = MPI_COMBINER_DUP;
const int GLUE_COMBINER_CONTIGUOUS = MPI_COMBINER_CONTIGUOUS;
const int GLUE_COMBINER_RESIZED = MPI_COMBINER_RESIZED;
const int GLUE_COMBINER_STRUCT = MPI_COMBINER_STRUCT;
const MPI_Op GLUE_OP_NULL = MPI_OP_NULL;
const MPI_Op GLUE_MINLOC = MPI_MINLOC;
const MPI_Op GLUE_MAXLOC = MPI_MAXLOC;
const MPI_Op GLUE_REPLACE = MPI_REPLACE;
const MPI_Op GLUE_NO_OP = MPI_NO_OP;

/* As `Kind` in element.rs. */
enum { kOpaque, kSigned, kUnsigned, kFloat, kComplex, kBool };

struct Predefined {
  MPI_Datatype datatype;
  uint32_t kind;
  uint32_t size;
};

/* The common ones come first, and the first of a kind and size stands for it. */
const struct Predefined GLUE_PREDEFINED[] = {
    {MPI_DOUBLE, kFloat, sizeof(double)},
    {MPI_INT, kSigned, sizeof(int)},
    {MPI_LONG, kSigned, sizeof(long)},
    {MPI_BYTE, kOpaque, 1},
    {MPI_FLOAT, kFloat, sizeof(float)},
    {MPI_UINT64_T, kUnsigned, 8},
    {MPI_UNSIGNED, kUnsigned, sizeof(unsigned)},
    {MPI_C_DOUBLE_COMPLEX, kComplex, 2 * sizeof(double)},
    {MPI_CXX_DOUBLE_COMPLEX, kComplex, 2 * sizeof(double)},
    {MPI_SIGNED_CHAR, kSigned, 1},
    {MPI_UNSIGNED_CHAR, kUnsigned, 1},
    {MPI_CHAR, (char)-1 < 0 ? kSigned : kUnsigned, 1},
    {MPI_C_BOOL, kBool, sizeof(bool)},
    {MPI_CXX_BOOL, kBool, sizeof(bool)},
    {MPI_LONG_LONG, kSigned, sizeof(long long)},
    {MPI_UNSIGNED_LONG, kUnsigned, sizeof(unsigned long)},
    {MPI_UNSIGNED_LONG_LONG, kUnsigned, sizeof(unsigned long long)},
    {MPI_SHORT, kSigned, sizeof(short)},
    {MPI_UNSIGNED_SHORT, kUnsigned, sizeof(unsigned short)},
    {MPI_INT64_T, kSigned, 8},
    {MPI_INT32_T, kSigned, 4},
    {MPI_INT16_T, kSigned, 2},
    {MPI_INT8_T, kSigned, 1},
    {MPI_UINT32_T, kUnsigned, 4},
    {MPI_UINT16_T, kUnsigned, 2},
    {MPI_UINT8_T, kUnsigned, 1},
    {MPI_LONG_DOUBLE, kFloat, sizeof(long double)},
    {MPI_C_FLOAT_COMPLEX, kComplex, 2 * sizeof(float)},
    {MPI_CXX_FLOAT_COMPLEX, kComplex, 2 * sizeof(float)},
    {MPI_C_LONG_DOUBLE_COMPLEX, kComplex, 2 * sizeof(long double)},
    {MPI_CXX_LONG_DOUBLE_COMPLEX, kComplex, 2 * sizeof(long double)},
};
const size_t GLUE_PREDEFINED_COUNT = sizeof GLUE_PREDEFINED / sizeof GLUE_PREDEFINED[0];

bool GLUE_supports_gpus(void) {
  int any = 0;
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  any |= MPIX_Query_cuda_support();
#endif
#if defined(MPIX_ROCM_AWARE_SUPPORT) && MPIX_ROCM_AWARE_SUPPORT
  any |= MPIX_Query_rocm_support();
#endif
#if defined(MPIX_GPU_SUPPORT_CUDA)
  const int makers[] = {MPIX_GPU_SUPPORT_CUDA, MPIX_GPU_SUPPORT_ZE, MPIX_GPU_SUPPORT_HIP};
  for (size_t i = 0; i < sizeof makers / sizeof makers[0]; ++i) {
    int supported = 0;
    MPIX_GPU_query_support(makers[i], &supported);
    any |= supported;
  }
#endif
  return any != 0;
}
