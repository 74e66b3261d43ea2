# The serial model that the tests of the core share. It is optimised because it checks every byte.
add_library(ferry_test_model STATIC
  collective.cpp perform_collective.cpp perform_transfer.cpp transfer.cpp values.cpp)
target_compile_options(ferry_test_model PRIVATE ${ferry_warnings} -O1)
target_link_libraries(ferry_test_model PRIVATE ferry_headers)
