if(NOT FERRY_MPI)
  return()
endif()

set(impatient ENVIRONMENT FERRY_PATIENCE=0.02)

ferry_add_test(wait SOURCES found_test.cpp no_alarm_test.cpp LIBRARIES ferry_test_model
               RANKS 3 LANE on off THREAD_MULTIPLE ${impatient} FILTER Cycle.*:NoAlarm.*)
ferry_add_test(wait_on_lane PROGRAM wait RANKS 2 5 ${impatient} FILTER Cycle.*:Disagreement.*)
ferry_add_test(wait_by_default PROGRAM wait RANKS 3 FILTER Cycle.OfReceives*)
ferry_add_test(wait_timeout PROGRAM wait RANKS 2 LANE on off ENVIRONMENT FERRY_TIMEOUT=0.5
               FILTER Timeout.*)
ferry_add_test(wait_stopped PROGRAM wait RANKS 3 FILTER NoAlarm.AStoppedRank*
               ENVIRONMENT TEST_STOP_MS=30000 LABELS slow)

# Jobs that end badly. docs/hangs.md shows what they print.
add_executable(stuck_job stuck_job.cpp)
target_compile_options(stuck_job PRIVATE ${ferry_warnings} -O0)
target_link_libraries(stuck_job PRIVATE ferry_test_support)

function(ferry_add_stuck_job name)
  ferry_add_test(stuck_${name} PROGRAM stuck_job ARGS ${name} TIMEOUT 30 ${ARGN})
endfunction()

ferry_add_stuck_job(cycle RANKS 3 ${impatient} FAILS_WITH "status 8" "rank 0" "rank 1" "rank 2")
ferry_add_stuck_job(receive_from_finalized RANKS 2 LANE on off ${impatient}
                    FAILS_WITH "status 8" "rank 1" MPI_Finalize)
ferry_add_stuck_job(send_to_finalized RANKS 2 LANE on off ${impatient}
                    FAILS_WITH "rank 1" MPI_Finalize 1000000)
ferry_add_stuck_job(barrier_without_finalized RANKS 3 ${impatient}
                    FAILS_WITH "status 8" barrier MPI_Finalize)
ferry_add_stuck_job(barrier_without_sleeper RANKS 2 LANE on off ENVIRONMENT FERRY_TIMEOUT=0.5
                    FAILS_WITH FERRY_TIMEOUT "rank 0" barrier)
ferry_add_stuck_job(send_to_sleeper RANKS 2 LANE on off ENVIRONMENT FERRY_TIMEOUT=0.5
                    FAILS_WITH FERRY_TIMEOUT "rank 0" "rank 1")
ferry_add_stuck_job(plain_receive_from_sleeper RANKS 2 ENVIRONMENT FERRY_TIMEOUT=0.5
                    FAILS_WITH FERRY_TIMEOUT "rank 0")
ferry_add_stuck_job(barrier_meets_receive RANKS 2 ${impatient}
                    FAILS_WITH "rank 0 waits in a barrier" "rank 1 waits to receive")
ferry_add_stuck_job(two_counts RANKS 2 FAILS_WITH "status 4" "of 3 x" "of 4 x")
ferry_add_stuck_job(unreceived RANKS 2 LANE on off
                    FAILS_WITH "ferry:" "rank 1" "rank 0" matrix "3 x 4")
ferry_add_stuck_job(two_roots RANKS 2 FAILS_WITH "ferry:" broadcast)
foreach(mistake IN ITEMS small_and_large_halo two_large_halos)
  ferry_add_stuck_job(${mistake} RANKS 2 FAILS_WITH "block size of a halo exchange")
endforeach()
