# Distributions build Boost.MPI for Open MPI only.
if(NOT FERRY_MPI OR NOT FERRY_BUILT_MPI_FAMILY EQUAL 1)
  return()
endif()
find_package(Boost CONFIG REQUIRED COMPONENTS mpi)

ferry_add_test(espresso SOURCES scatter_buffer_test.cpp LIBRARIES Boost::mpi STANDARD 20
               RANKS 1 4 LANE on off FILTER -TrueSize.* THREAD_MULTIPLE)
ferry_add_test(espresso_true_size PROGRAM espresso RANKS 2 LANE on off FILTER TrueSize.*
               LABELS slow)
