add_executable(ferry-check check.c)
target_link_libraries(ferry-check PRIVATE Ferry::ferry)
set_target_properties(ferry-check PROPERTIES C_STANDARD 11)
