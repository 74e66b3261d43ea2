# Tells which MPI FindMPI found for `language`. Used by the build and by the installed package.
#   <prefix>_HEADER_DIR  the folder of mpi.h
#   <prefix>_FAMILY      1 for Open MPI, 2 for MPICH and its relatives
function(ferry_identify_mpi language prefix)
  # The list of include folders is empty when the compiler itself is the wrapper, as on Cray.
  foreach(folder IN LISTS MPI_${language}_INCLUDE_DIRS CMAKE_${language}_IMPLICIT_INCLUDE_DIRECTORIES)
    if(EXISTS "${folder}/mpi.h")
      file(STRINGS "${folder}/mpi.h" open_mpi REGEX "^#[ \t]*define[ \t]+OPEN_MPI[ \t]")
      if(open_mpi)
        set(${prefix}_FAMILY 1 PARENT_SCOPE)
      else()
        set(${prefix}_FAMILY 2 PARENT_SCOPE)
      endif()
      set(${prefix}_HEADER_DIR "${folder}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "CMake found an MPI for ${language}, but not its mpi.h. "
                      "Set MPI_${language}_COMPILER to the MPI's compiler wrapper.")
endfunction()
