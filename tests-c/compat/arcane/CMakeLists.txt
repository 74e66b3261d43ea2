if(NOT FERRY_MPI)
  return()
endif()

# Each of arccore's headers that the shim or the tests include leads to the stand-in.
set(headers
    base/FatalErrorException base/IStackTraceService base/NotImplementedException base/PlatformUtils
    base/String base/TimeoutException base/TraceInfo collections/Array trace/ITraceMng
    message_passing/IStat message_passing/Stat message_passing/internal/SubRequestCompletionInfo
    message_passing_mpi/StandaloneMpiMessagePassingMng)
foreach(name IMpiProfiling MpiAdapter MpiLock MpiMachineShMemWinBaseInternalCreator MpiRequest
             NoMpiProfiling)
  list(APPEND headers message_passing_mpi/internal/${name})
endforeach()
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT arccore/${header}.h CONTENT "#include \"host/adapter.hpp\"\n")
endforeach()

ferry_add_test(arcane
  SOURCES host/adopted.cpp caller_test.cpp faults_test.cpp
  INCLUDES . "${CMAKE_CURRENT_BINARY_DIR}" STANDARD 20
  RANKS 3 FILTER -Threads.*)
# The other tests send before they receive, which MPICH does not buffer for a single process.
ferry_add_test(arcane_alone PROGRAM arcane FILTER Modes/*)
ferry_add_test(arcane_by_mpi PROGRAM arcane RANKS 2 LANE off FILTER -Threads.*)
ferry_add_test(arcane_threads PROGRAM arcane RANKS 2 THREAD_MULTIPLE FILTER Threads.*)
