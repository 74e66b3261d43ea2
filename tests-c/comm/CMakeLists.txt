ferry_add_test(comm SOURCES comm_test.cpp LIBRARIES ferry_test_model RANKS 1 4 LANE on off
               FILTER Comm.*)
ferry_add_test(comm_many PROGRAM comm RANKS 2 FILTER ManyComms.*)
ferry_add_test(comm_churn PROGRAM comm RANKS 2 FILTER Churn.* LABELS slow TIMEOUT 300)
ferry_add_test(comm_threads PROGRAM comm RANKS 2 LANE on off THREAD_MULTIPLE FILTER Threads.*)
