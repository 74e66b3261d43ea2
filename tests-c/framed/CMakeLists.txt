ferry_add_test(framed SOURCES delivery_test.cpp refusal_test.cpp LIBRARIES ferry_test_model
               RANKS 1 2 3 4 7 LANE on off ALSO_WITHOUT_MPI)
ferry_add_test(framed_small_chunks PROGRAM framed FILTER Delivery.Random*:Delivery.Matri*
               RANKS 3 LANE on off ENVIRONMENT FERRY_CHUNK_BYTES=4096)

ferry_add_test(framed_with_mpi SOURCES beside_mpi_test.cpp memory_test.cpp
               LIBRARIES ferry_test_model RANKS 2 LANE on off FILTER -TrueSize.*)
ferry_add_test(framed_true_size PROGRAM framed_with_mpi RANKS 2 LANE on off FILTER TrueSize.*
               LABELS slow)
