ferry_add_example(mesh_demo mesh_demo.cpp)

# MPICH never yields, so the demo's plain MPI crawls with more ranks than cores.
if(FERRY_BUILT_MPI_FAMILY EQUAL 2)
  ferry_add_test(mesh_demo PROGRAM mesh_demo RANKS 1 2 ARGS 2 40)
else()
  ferry_add_test(mesh_demo PROGRAM mesh_demo RANKS 1 3 ARGS 2 40)
endif()
