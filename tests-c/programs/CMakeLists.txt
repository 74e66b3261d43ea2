# With so little patience, ranks search for a deadlock all the time while their peers move on.
ferry_add_test(programs SOURCES generator.cpp program.cpp programs_test.cpp
               LIBRARIES ferry_test_model RANKS 2 3 5 8 LANE on off
               ENVIRONMENT FERRY_PATIENCE=0.001)
