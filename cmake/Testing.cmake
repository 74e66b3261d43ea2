# Functions that build and register tests and examples.

set(ferry_warnings -Wall -Wextra -Wpedantic $<$<BOOL:${FERRY_WERROR}>:-Werror>)

# Lets Open MPI 4 and 5 run as root, and with more ranks than cores. Other MPIs ignore these.
set(ferry_launch_environment
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
# Test runs also give up idle cores, and start and stop quickly.
set(ferry_test_environment ${ferry_launch_environment}
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_odls_base_sigkill_timeout=0 OMPI_MCA_pml=ob1)

if(FERRY_MPI)
  ferry_shell_quote(launcher ${ferry_launch_environment} "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_PREFLAGS}
                    ${MPIEXEC_NUMPROC_FLAG})
  configure_file("${CMAKE_CURRENT_LIST_DIR}/launch.in" launch @ONLY)
endif()

add_custom_target(cargo_test
  COMMAND ${ferry_cargo_command} test ${ferry_cargo_options}
  USES_TERMINAL VERBATIM)
add_custom_target(loom_test
  COMMAND "${CMAKE_COMMAND}" -E env "RUSTFLAGS=--cfg loom" "${FERRY_CARGO}" test --locked --lib
          --no-default-features --target-dir "${PROJECT_BINARY_DIR}/cargo/loom" loom
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

# Adds every folder that matches one of the patterns and has a CMakeLists.txt.
function(ferry_add_folders)
  list(TRANSFORM ARGN APPEND /CMakeLists.txt)
  file(GLOB lists CONFIGURE_DEPENDS ${ARGN})
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory("${folder}")
  endforeach()
endfunction()

# ferry_add_test(NAME ...) builds the program NAME and registers NAME.n<ranks>[.lane_<on|off>].
#
# The program:
#   SOURCES file...      linked with Ferry, GoogleTest and a main that starts MPI
#   OWN_MAIN             the sources have their own main
#   PROGRAM target       instead of SOURCES: run a program that exists already
#   DEFINITIONS, INCLUDES, LIBRARIES, OPTIONS (compiler flags; the default is -O0), STANDARD
# The runs:
#   RANKS n...           default 1
#   LANE on off          a run for each value of FERRY_LANE
#   THREAD_MULTIPLE      start MPI with MPI_THREAD_MULTIPLE
#   FAILS_WITH text...   the run must fail and print each text
#   ALSO_WITHOUT_MPI     keep the test, on one process, when FERRY_MPI is OFF
#   FILTER (GoogleTest's), ARGS, ENVIRONMENT, LABELS, TIMEOUT (seconds, default 120)
function(ferry_add_test name)
  set(lists SOURCES DEFINITIONS INCLUDES LIBRARIES OPTIONS RANKS LANE FAILS_WITH ARGS ENVIRONMENT
            LABELS)
  cmake_parse_arguments(PARSE_ARGV 1 test "OWN_MAIN;THREAD_MULTIPLE;ALSO_WITHOUT_MPI"
                        "PROGRAM;STANDARD;FILTER;TIMEOUT" "${lists}")
  if(DEFINED test_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ferry_add_test(${name}): unknown arguments ${test_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT BUILD_TESTING OR NOT (FERRY_MPI OR test_ALSO_WITHOUT_MPI))
    return()
  endif()

  if(NOT test_PROGRAM)
    set(test_PROGRAM ${name})
    ferry_build_test_program(${name})
  endif()
  if(test_FILTER)
    list(APPEND test_ARGS "--gtest_filter=${test_FILTER}")
  endif()
  if(test_THREAD_MULTIPLE)
    list(APPEND test_ARGS --thread-multiple)
  endif()
  if(NOT test_RANKS OR NOT FERRY_MPI)
    set(test_RANKS 1)
  endif()
  if(NOT test_TIMEOUT)
    set(test_TIMEOUT 120)
  endif()

  foreach(ranks IN LISTS test_RANKS)
    if(NOT DEFINED test_LANE OR NOT FERRY_MPI)
      ferry_register_run(${name}.n${ranks} ${ranks})
    else()
      foreach(lane IN LISTS test_LANE)
        ferry_register_run(${name}.n${ranks}.lane_${lane} ${ranks} FERRY_LANE=${lane})
      endforeach()
    endif()
  endforeach()
endfunction()

# The next two read the test_ variables of ferry_add_test.
function(ferry_build_test_program name)
  add_executable(${name} ${test_SOURCES})
  target_compile_definitions(${name} PRIVATE ${test_DEFINITIONS})
  target_compile_options(${name} PRIVATE ${ferry_warnings} -O0 -UNDEBUG ${test_OPTIONS})
  target_include_directories(${name} PRIVATE ${test_INCLUDES})
  target_link_libraries(${name} PRIVATE ferry_test_support ${test_LIBRARIES})
  if(NOT test_OWN_MAIN)
    target_link_libraries(${name} PRIVATE ferry_test_main)
  endif()
  if(test_STANDARD)
    set_target_properties(${name} PROPERTIES CXX_STANDARD ${test_STANDARD})
  endif()
  set_target_properties(${name} PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
endfunction()

function(ferry_register_run run ranks)
  set(command "$<TARGET_FILE:${test_PROGRAM}>")
  if(FERRY_MPI)
    set(command "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                ${command} ${MPIEXEC_POSTFLAGS})
  endif()
  list(APPEND command ${test_ARGS})
  if(DEFINED test_FAILS_WITH)
    add_test(NAME ${run} COMMAND "${CMAKE_COMMAND}" "-DRUN=${command}" "-DTEXTS=${test_FAILS_WITH}"
                                 -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ExpectFailure.cmake")
  else()
    add_test(NAME ${run} COMMAND ${command})
  endif()
  set(environment ${ferry_test_environment} ${test_ENVIRONMENT} ${ARGN})
  set_tests_properties(${run} PROPERTIES
    ENVIRONMENT "${environment}" LABELS "${test_LABELS}" TIMEOUT ${test_TIMEOUT} PROCESSORS ${ranks})
endfunction()

# Builds an optimised program from the given sources. Register its runs with
# ferry_add_test(NAME PROGRAM NAME ...).
function(ferry_add_example name)
  add_executable(${name} ${ARGN})
  target_compile_options(${name} PRIVATE ${ferry_warnings})
  target_link_libraries(${name} PRIVATE Ferry::ferry)
endfunction()
