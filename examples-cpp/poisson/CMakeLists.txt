ferry_add_example(poisson poisson.cpp)

if(BUILD_TESTING)
  add_test(NAME poisson.same_iterations
           COMMAND "${CMAKE_COMMAND}" "-DLAUNCH=${PROJECT_BINARY_DIR}/launch"
                   "-DPOISSON=$<TARGET_FILE:poisson>"
                   -P "${CMAKE_CURRENT_SOURCE_DIR}/SameIterations.cmake")
  set_tests_properties(poisson.same_iterations PROPERTIES
    ENVIRONMENT "${ferry_test_environment}" TIMEOUT 120)
endif()
