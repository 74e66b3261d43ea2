# Each case is a function of cases.sh.
function(add_package_case name)
  add_test(NAME package.${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/cases.sh" ${name})
  set(environment ${ferry_test_environment}
      "SOURCE=${PROJECT_SOURCE_DIR}" "BUILD=${PROJECT_BINARY_DIR}" "VERSION=${PROJECT_VERSION}"
      "LIBDIR=${CMAKE_INSTALL_LIBDIR}" "BUILT_MPICC=${MPI_C_COMPILER}"
      "FAMILY=${FERRY_BUILT_MPI_FAMILY}")
  set_tests_properties(package.${name} PROPERTIES
    ENVIRONMENT "${environment}" LABELS "${ARGN}" SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

foreach(name libraries_export_only_the_abi found_by_cmake found_by_pkg_config
             newer_version_is_refused missing_cargo_is_named cpack_tarball_runs)
  add_package_case(${name})
endforeach()

if(FERRY_MPI)
  foreach(name ferry_check_explains_the_lane other_mpi_is_refused missing_mpi_is_named
               missing_libclang_is_named)
    add_package_case(${name})
  endforeach()
  add_package_case(fetched_from_git slow)
  add_package_case(source_release_builds_offline slow)
else()
  add_package_case(serial_library_needs_no_mpi)
endif()
