# Finds the MPI, and the launcher that belongs to it.
if(NOT FERRY_MPI)
  return()
endif()

# FindMPI takes the first mpiexec on PATH, even when MPI_C_COMPILER names another MPI.
if(MPI_C_COMPILER MATCHES "^(.*/)?mpicc([^/]*)$")
  find_program(MPIEXEC_EXECUTABLE "mpiexec${CMAKE_MATCH_2}" HINTS "${CMAKE_MATCH_1}")
endif()

find_package(MPI COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(FATAL_ERROR
    "Ferry needs an MPI. Load your site's MPI module, or install libopenmpi-dev (Debian) or "
    "openmpi-devel (Fedora). -DMPI_C_COMPILER=/path/to/mpicc picks one; -DFERRY_MPI=OFF builds "
    "for one process without MPI.")
endif()

# FindMPI turns a bare name into a path only the first time, and the installed package needs one.
if(MPI_C_COMPILER AND NOT IS_ABSOLUTE "${MPI_C_COMPILER}")
  get_filename_component(MPI_C_COMPILER "${MPI_C_COMPILER}" PROGRAM)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/FerryMpiFamily.cmake")
ferry_identify_mpi(C FERRY_BUILT_MPI)
set(FERRY_HAS_MPI ON)

# The MPI as plain compiler flags, for cargo and pkg-config.
set(ferry_mpi_cflags "${FERRY_BUILT_MPI_HEADER_DIR}" ${MPI_C_INCLUDE_DIRS})
list(REMOVE_DUPLICATES ferry_mpi_cflags)
list(TRANSFORM ferry_mpi_cflags PREPEND -I)
set(ferry_mpi_libs "")
foreach(library IN LISTS MPI_C_LIBRARIES)
  cmake_path(GET library PARENT_PATH folder)
  cmake_path(GET library FILENAME name)
  string(REGEX REPLACE "^lib(.*)\\.(so|a)(\\..*)?$" "\\1" name "${name}")
  list(APPEND ferry_mpi_libs "-L${folder}" "-l${name}")
endforeach()
