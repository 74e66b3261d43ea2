# The installed tree refers to its own parts by relative paths only, so it can be moved.
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Ferry")

install(TARGETS ferry ferry_static ferry_headers EXPORT FerryTargets)
install(EXPORT FerryTargets NAMESPACE Ferry:: DESTINATION "${package_folder}")
install(DIRECTORY include/ "${PROJECT_BINARY_DIR}/include/" TYPE INCLUDE)
install(FILES LICENSE-APACHE LICENSE-MIT DESTINATION "${CMAKE_INSTALL_DATADIR}/licenses/ferry")

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(ferry-check PROPERTIES
  INSTALL_RPATH "$ORIGIN/${bin_to_lib}" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ferry-check)

# These two stay out of the top of the build folder, where find_package would take them for a package.
configure_file("${CMAKE_CURRENT_LIST_DIR}/FerryConfig.cmake.in" package/FerryConfig.cmake @ONLY)
write_basic_package_version_file(package/FerryConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/package/FerryConfig.cmake"
              "${PROJECT_BINARY_DIR}/package/FerryConfigVersion.cmake"
              "${CMAKE_CURRENT_LIST_DIR}/FerryMpiFamily.cmake"
        DESTINATION "${package_folder}")

file(RELATIVE_PATH pc_to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" pc_to_prefix "${pc_to_prefix}")
file(RELATIVE_PATH pc_libdir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH pc_includedir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
if(FERRY_MPI)
  string(JOIN " " pc_mpi_cflags ${ferry_mpi_cflags} -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX)
  string(JOIN " " pc_mpi_libs ${MPI_C_LINK_FLAGS} ${ferry_mpi_libs})
  # Not every mpicc tells the loader where its libraries are.
  foreach(library IN LISTS MPI_C_LIBRARIES)
    cmake_path(GET library PARENT_PATH folder)
    if(NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
      string(APPEND pc_mpi_libs " -Wl,-rpath,${folder}")
    endif()
  endforeach()
endif()
list(JOIN ferry_system_libraries " -l" pc_system_libs)
configure_file("${CMAKE_CURRENT_LIST_DIR}/ferry.pc.in" package/ferry.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/ferry.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "ferry-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}")
  # The source release comes from tools/dist, which adds the crates.
  set(CPACK_SOURCE_GENERATOR "")
  include(CPack)
endif()
