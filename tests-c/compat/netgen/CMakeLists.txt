# These run against the stand-in in host/. .ci/steps/netgen-wheels runs the same sources against
# real netgen, and adds its run-time-wrapper mode.
ferry_add_test(netgen_serial SOURCES serial_test.cpp INCLUDES host STANDARD 17 ALSO_WITHOUT_MPI)
ferry_add_test(netgen SOURCES parallel_test.cpp INCLUDES host DEFINITIONS PARALLEL STANDARD 17
               RANKS 1 2 3 LANE on FILTER -TrueSize.*)
ferry_add_test(netgen_chunked PROGRAM netgen RANKS 3 LANE off FILTER -TrueSize.*
               ENVIRONMENT FERRY_CHUNK_BYTES=50000)
ferry_add_test(netgen_true_size PROGRAM netgen RANKS 2 FILTER TrueSize.* LABELS slow)
