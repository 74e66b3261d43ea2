# Runs the solver on several rank counts. Each run must pass its own check, and the iteration
# counts may differ by one at most.
set(counts "")
foreach(ranks 1 2 4 7)
  execute_process(COMMAND "${LAUNCH}" ${ranks} "${POISSON}" 24
                  OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY ECHO_OUTPUT_VARIABLE)
  if(NOT output MATCHES "on ${ranks} ranks: ([0-9]+) iterations")
    message(FATAL_ERROR "The run on ${ranks} ranks printed no iteration count")
  endif()
  list(APPEND counts ${CMAKE_MATCH_1})
endforeach()

list(SORT counts COMPARE NATURAL)
list(GET counts 0 fewest)
list(GET counts -1 most)
math(EXPR spread "${most} - ${fewest}")
if(spread GREATER 1)
  message(FATAL_ERROR "The iteration counts range from ${fewest} to ${most}")
endif()
