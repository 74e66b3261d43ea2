ferry_add_test(plain
  SOURCES messages_test.cpp requests_test.cpp collectives_test.cpp large_test.cpp
  RANKS 1 4 FILTER -Large.*:Threads.*:AtExit.*:Stuck.*)
# Counts and offsets past this limit take the paths that are meant for 2^31.
ferry_add_test(plain_cut PROGRAM plain RANKS 3 ENVIRONMENT FERRY_CHUNK_BYTES=64
  FILTER -Large.*:Threads.*:AtExit.*:Stuck.*)
ferry_add_test(plain_threads PROGRAM plain RANKS 2 THREAD_MULTIPLE
  FILTER Threads.*:Messages.*)
ferry_add_test(plain_timeout PROGRAM plain ENVIRONMENT FERRY_TIMEOUT=0.2 FILTER Stuck.*
  FAILS_WITH FERRY_TIMEOUT "a plain receive from any rank with tag 8")
ferry_add_test(plain_leak_at_exit PROGRAM plain FILTER AtExit.*
  FAILS_WITH "rank 0: requests that were never completed: 1" "send to rank 0 with tag 9, 4 bytes")
ferry_add_test(plain_large PROGRAM plain RANKS 2 FILTER Large.* LABELS slow TIMEOUT 300)
