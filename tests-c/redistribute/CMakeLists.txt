find_package(Threads REQUIRED)
ferry_add_test(redistribute
  SOURCES partition_test.cpp property_test.cpp scatter_test.cpp sort_test.cpp
  LIBRARIES Threads::Threads RANKS 1 2 3 ALSO_WITHOUT_MPI)
ferry_add_test(redistribute_by_mpi PROGRAM redistribute RANKS 4 LANE off)
ferry_add_test(redistribute_property PROGRAM redistribute RANKS 4 5 6 7 FILTER "Property.*")
ferry_add_test(redistribute_property_wide PROGRAM redistribute RANKS 32 FILTER "Property.*"
  LABELS slow)
ferry_add_test(redistribute_memory SOURCES memory_test.cpp OPTIONS -O1 RANKS 3
  ENVIRONMENT FERRY_HUGEPAGES=off MALLOC_MMAP_THRESHOLD_=65536)
