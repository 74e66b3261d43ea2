ferry_add_example(ring ring.c)

if(BUILD_TESTING)
  add_test(NAME ring.by_pkg_config
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/build-and-run.sh" "${PROJECT_BINARY_DIR}"
                   "${CMAKE_INSTALL_LIBDIR}")
  set_tests_properties(ring.by_pkg_config PROPERTIES
    ENVIRONMENT "${ferry_test_environment}" TIMEOUT 120)
endif()
