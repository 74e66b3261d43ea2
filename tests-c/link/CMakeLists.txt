if(NOT FERRY_MPI)
  return()
endif()

ferry_add_test(link_faults SOURCES denial_test.cpp faults.cpp LIBRARIES ferry_test_model ${CMAKE_DL_LIBS}
               RANKS 3 FILTER Denial.*)
# MPI must do without direct copies too, since the kernel refuses them to the whole process.
# UCX is kept off TCP, over which MPICH's own MPI_Finalize can hang.
ferry_add_test(link_seccomp PROGRAM link_faults RANKS 3 FILTER Seccomp.*
               ENVIRONMENT OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_smsc=^cma
                           UCX_TLS=self,posix,sysv)
ferry_add_test(link_killed PROGRAM link_faults RANKS 2 FILTER Killed.* TIMEOUT 30
               FAILS_WITH "killing this rank in the middle of a copy")

# .ci/steps/namespaces runs these, with ranks in namespaces of their own.
add_executable(link_layout layout_test.cpp)
target_compile_options(link_layout PRIVATE ${ferry_warnings} -O0)
target_link_libraries(link_layout PRIVATE ferry_test_support ferry_test_main ferry_test_model)
