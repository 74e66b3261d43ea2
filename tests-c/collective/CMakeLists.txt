ferry_add_test(collective SOURCES model_test.cpp reduce_test.cpp LIBRARIES ferry_test_model
               RANKS 1 2 3 4 7 LANE on off ALSO_WITHOUT_MPI)
# Gather, scatter and all-to-all change their algorithm above 8 ranks.
ferry_add_test(collective_many PROGRAM collective RANKS 11 FILTER -Sweep.*)
ferry_add_test(collective_crowd PROGRAM collective RANKS 64 FILTER -Sweep.* LABELS slow TIMEOUT 300)
ferry_add_test(collective_small_chunks PROGRAM collective RANKS 3 LANE on off FILTER Model.*
               ENVIRONMENT FERRY_CHUNK_BYTES=4096)

ferry_add_test(collective_with_mpi SOURCES mpi_types_test.cpp large_test.cpp
               LIBRARIES ferry_test_model RANKS 2 3 LANE on off FILTER -TrueSize.*)
ferry_add_test(collective_true_size PROGRAM collective_with_mpi RANKS 2 LANE on off
               FILTER TrueSize.* LABELS slow TIMEOUT 300)
