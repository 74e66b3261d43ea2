find_package(OpenMP REQUIRED COMPONENTS CXX)
set(host INCLUDES host LIBRARIES OpenMP::OpenMP_CXX STANDARD 11
    ENVIRONMENT OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive)

ferry_add_test(sctl SOURCES members_test.cpp defects_test.cpp ${host}
  DEFINITIONS SCTL_HAVE_MPI OPTIONS -DNDEBUG RANKS 2 FILTER "-*HugeMessage*")
ferry_add_test(sctl_huge PROGRAM sctl RANKS 2 FILTER "*HugeMessage*" LABELS slow)
ferry_add_test(sctl_memdebug SOURCES members_test.cpp ${host}
  DEFINITIONS SCTL_HAVE_MPI SCTL_MEMDEBUG RANKS 1 3)
ferry_add_test(sctl_without_mpi SOURCES members_test.cpp ${host}
  DEFINITIONS SCTL_MEMDEBUG ALSO_WITHOUT_MPI)
