ferry_add_test(ffi SOURCES arguments_test.cpp LIBRARIES ferry_test_model RANKS 1 2 LANE on off)
ferry_add_test(ffi_c11 SOURCES c11_caller.c OWN_MAIN RANKS 1 3 LANE on off)

ferry_add_test(ffi_bad_lane PROGRAM ffi_c11 RANKS 2 ENVIRONMENT FERRY_LANE=sideways
               FAILS_WITH FERRY_LANE sideways)
ferry_add_test(ffi_bad_timeout PROGRAM ffi_c11 RANKS 2 ENVIRONMENT FERRY_TIMEOUT=-3
               FAILS_WITH FERRY_TIMEOUT -3)
