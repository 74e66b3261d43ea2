# The shim is reached through adopt/, the two one-line files that BELFEM would have.
#
# The library belfem_<mpi|serial>_<32|64>_<assertions> is the shim in one of BELFEM's builds.
# The 32-bit builds pad their matrices, and the 64-bit builds do not.
function(add_belfem_build mode bits assertions)
  set(name belfem_${mode}_${bits}_${assertions})
  add_library(${name} STATIC adopt/commtools.cpp every_form.cpp)
  target_include_directories(${name} PUBLIC host adopt "${PROJECT_SOURCE_DIR}/include")
  target_compile_options(${name} PRIVATE -Wall -Wextra -Werror -pedantic-errors -O0)
  target_compile_definitions(${name} PUBLIC BELFEM_ASSERTIONS_ACTIVE=${assertions}
    "$<IF:$<EQUAL:${bits},64>,BELFEM_INT64;MATRIX_PADDING=1,MATRIX_PADDING=4>")
  if(mode STREQUAL mpi)
    target_compile_definitions(${name} PUBLIC BELFEM_MPI)
    target_link_libraries(${name} PUBLIC Ferry::ferry)
  endif()
endfunction()

foreach(bits 32 64)
  foreach(assertions 0 1)
    add_belfem_build(serial ${bits} ${assertions})
    if(FERRY_MPI)
      add_belfem_build(mpi ${bits} ${assertions})
    endif()
  endforeach()
endforeach()

add_executable(belfem_serial serial_test.cpp start.cpp)
target_compile_options(belfem_serial PRIVATE ${ferry_warnings} -O0)
target_link_libraries(belfem_serial PRIVATE belfem_serial_32_1 GTest::gtest_main)
add_test(NAME belfem_serial COMMAND belfem_serial)

set(sources start.cpp messages_test.cpp all_ranks_test.cpp faults_test.cpp)
ferry_add_test(belfem SOURCES ${sources} LIBRARIES belfem_mpi_32_1 RANKS 1 2 3 4 7 LANE on off)
ferry_add_test(belfem_threads PROGRAM belfem THREAD_MULTIPLE RANKS 2)
ferry_add_test(belfem_int64 SOURCES ${sources} LIBRARIES belfem_mpi_64_0 RANKS 2 3 LANE on off)

ferry_add_test(belfem_lifetime SOURCES lifetime_test.cpp LIBRARIES belfem_mpi_32_1 RANKS 3
               FILTER *FirstCall*)
ferry_add_test(belfem_abort PROGRAM belfem_lifetime RANKS 2 FILTER *Abort* TIMEOUT 20
               FAILS_WITH "rank 1 gives up")
