add_library(ferry_test_support INTERFACE)
target_include_directories(ferry_test_support INTERFACE ..)
target_link_libraries(ferry_test_support INTERFACE Ferry::ferry GTest::gtest)

if(FERRY_BUILT_MPI_FAMILY EQUAL 2)
  add_library(ferry_test_yield OBJECT yield_when_idle.c)
  target_link_libraries(ferry_test_support INTERFACE "$<TARGET_OBJECTS:ferry_test_yield>"
                        ferry_test_yield ${CMAKE_DL_LIBS})
endif()

add_library(ferry_test_main OBJECT main.cpp)
target_compile_options(ferry_test_main PRIVATE ${ferry_warnings} -O0)
target_link_libraries(ferry_test_main PRIVATE ferry_headers GTest::gtest)

ferry_add_test(harness SOURCES harness_test.cpp RANKS 3 FILTER Harness.FailsOnTheLastRank
               FAILS_WITH "[ rank 2 ] Harness.FailsOnTheLastRank" "FAILED on rank 2")
ferry_add_test(harness_threads PROGRAM harness THREAD_MULTIPLE FILTER Harness.HasThreadMultiple)
ferry_add_test(harness_filter PROGRAM harness FILTER Misspelt FAILS_WITH "no test matches")
