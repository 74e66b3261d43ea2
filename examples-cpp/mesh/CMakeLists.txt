ferry_add_example(mesh_demo mesh_demo.cpp)
ferry_add_test(mesh_demo PROGRAM mesh_demo RANKS 1 3 ARGS 2 40)
