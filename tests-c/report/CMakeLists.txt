if(NOT FERRY_MPI)
  return()
endif()

ferry_add_test(counters SOURCES counters_test.cpp RANKS 3 LANE on off THREAD_MULTIPLE
               FILTER Counters.* ENVIRONMENT FERRY_STATS=1)
ferry_add_test(counters_off PROGRAM counters FILTER CountersOff.*)

# The reports appear while MPI ends, so a script checks them from outside.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
add_executable(report_job job.cpp)
target_compile_options(report_job PRIVATE ${ferry_warnings} -O0)
target_link_libraries(report_job PRIVATE ferry_test_support)
foreach(topic Statistics Trace UnequalRanks)
  add_test(NAME report.${topic}
           COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/report_test.py"
                   "${PROJECT_BINARY_DIR}/launch" $<TARGET_FILE:report_job> ${topic})
  set_tests_properties(report.${topic} PROPERTIES ENVIRONMENT "${ferry_test_environment}" TIMEOUT 180)
endforeach()
