# Links cargo's archive into libferry.so and libferry.a. Both export only ferry_ symbols.

configure_file("${CMAKE_CURRENT_LIST_DIR}/config.h.in" include/ferry/config.h)

add_library(ferry_headers INTERFACE)
set_target_properties(ferry_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(ferry_headers INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
if(FERRY_MPI)
  # The installed package finds the MPI again, for the languages of its consumer.
  target_link_libraries(ferry_headers INTERFACE "$<BUILD_INTERFACE:MPI::MPI_C>")
  # Without these, mpi.h pulls in MPI's retired C++ classes, which need one more library.
  target_compile_definitions(ferry_headers INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()

# What Rust's standard library needs.
set(ferry_system_libraries pthread dl m rt util)

# CMake links no library without a source file.
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int ferry_not_empty;\n")
set(exports "${CMAKE_CURRENT_LIST_DIR}/exports.map")
add_library(ferry SHARED "${PROJECT_BINARY_DIR}/empty.c")
add_library(Ferry::ferry ALIAS ferry)
add_dependencies(ferry ferry_cargo)
target_link_libraries(ferry
  PRIVATE -Wl,--whole-archive "${ferry_rust_archive}" -Wl,--no-whole-archive
          ${ferry_system_libraries}
  PUBLIC ferry_headers)
# Never unloaded, because MPI keeps pointers to Ferry's attribute callbacks.
target_link_options(ferry PRIVATE
  "LINKER:--version-script=${exports}" LINKER:--gc-sections LINKER:--no-undefined
  LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
set_target_properties(ferry PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS "${exports}"
  INSTALL_RPATH_USE_LINK_PATH ON)

# One object with Rust's symbols made local, so that it cannot clash with another Rust library.
add_custom_command(OUTPUT ferry.o
  COMMAND "${CMAKE_LINKER}" -r --force-group-allocation -o ferry.o
          --whole-archive "${ferry_rust_archive}"
  COMMAND "${CMAKE_OBJCOPY}" --wildcard --keep-global-symbol=ferry_* --remove-section=.llvm*
          --strip-debug ferry.o
  DEPENDS "${ferry_rust_archive}"
  VERBATIM)
add_library(ferry_static STATIC "${PROJECT_BINARY_DIR}/ferry.o")
add_library(Ferry::ferry_static ALIAS ferry_static)
add_dependencies(ferry_static ferry_cargo)
target_link_libraries(ferry_static INTERFACE ferry_headers ${ferry_system_libraries})
set_target_properties(ferry_static PROPERTIES OUTPUT_NAME ferry LINKER_LANGUAGE C)
