# cmake -DRUN=<command list> -DTEXTS=<list> -P ExpectFailure.cmake
# Passes if the command fails and prints every text.
cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND ${RUN} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output
                ECHO_OUTPUT_VARIABLE ECHO_ERROR_VARIABLE)
if(status EQUAL 0)
  message(FATAL_ERROR "The command should have failed.")
endif()
foreach(text IN LISTS TEXTS)
  string(FIND "${output}" "${text}" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "The command failed (${status}), but did not print: ${text}")
  endif()
endforeach()
