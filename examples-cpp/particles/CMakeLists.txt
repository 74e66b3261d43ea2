ferry_add_example(particles particles.cpp)
ferry_add_test(particles PROGRAM particles RANKS 1 4)
