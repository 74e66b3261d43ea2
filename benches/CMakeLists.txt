add_executable(ferry_bench
  count.cpp late_peer.cpp main.cpp timing.cpp
  harness/goals.cpp harness/job.cpp harness/machine.cpp harness/measure.cpp harness/options.cpp
  harness/plan.cpp harness/report.cpp harness/table.cpp
  operations/collective.cpp operations/fans.cpp operations/framed.cpp operations/neighbours.cpp
  operations/plain.cpp operations/redistribute.cpp operations/unsized.cpp operations/values.cpp)
target_include_directories(ferry_bench PRIVATE .)
target_compile_options(ferry_bench PRIVATE ${ferry_warnings} -O2)
target_link_libraries(ferry_bench PRIVATE Ferry::ferry)

# Boost.MPI is usable only if it was built with the very MPI library that Ferry uses.
find_package(Boost CONFIG QUIET COMPONENTS mpi serialization)
set(boost_shares_mpi OFF)
if(Boost_FOUND)
  get_target_property(boost_library Boost::mpi LOCATION)
  execute_process(COMMAND ldd "${boost_library}" OUTPUT_VARIABLE boost_needs ERROR_QUIET)
  if(boost_needs MATCHES "libmpi[^ ]* => ([^ ]+)")
    file(REAL_PATH "${CMAKE_MATCH_1}" boost_mpi)
    foreach(library IN LISTS MPI_C_LIBRARIES)
      file(REAL_PATH "${library}" library)
      if(library STREQUAL boost_mpi)
        set(boost_shares_mpi ON)
      endif()
    endforeach()
  endif()
endif()
if(boost_shares_mpi)
  target_sources(ferry_bench PRIVATE operations/boost.cpp)
  target_link_libraries(ferry_bench PRIVATE Boost::mpi Boost::serialization)
else()
  target_sources(ferry_bench PRIVATE operations/no_boost.cpp)
endif()

# Tells the `run` script how to start this build.
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/launcher" "${FERRY_BUILT_MPI_FAMILY} ${MPIEXEC_EXECUTABLE}\n")
