ferry_add_test(api_everywhere STANDARD 17 ALSO_WITHOUT_MPI
               SOURCES forms_test.cpp algorithms_test.cpp sparse_test.cpp halo_test.cpp
               RANKS 1 2 5 LANE on off)
if(NOT FERRY_MPI)
  return()
endif()

ferry_add_test(api_plain STANDARD 17 SOURCES plain_test.cpp RANKS 3)
# Above eight ranks, sparse exchange by MPI finds its senders by consensus.
ferry_add_test(api_consensus PROGRAM api_everywhere FILTER Sparse.*:Halo.A* RANKS 9 LANE off
               ENVIRONMENT FERRY_CHUNK_BYTES=4096)

find_package(Eigen3 CONFIG REQUIRED)
find_path(ARMADILLO_INCLUDE_DIR armadillo REQUIRED)
ferry_add_test(api_adapters STANDARD 17 SOURCES adapters_test.cpp RANKS 3
               INCLUDES "${ARMADILLO_INCLUDE_DIR}" DEFINITIONS ARMA_DONT_USE_WRAPPER
               LIBRARIES Eigen3::Eigen)

include(Snippets.cmake)
set(whole_files "")
set(snippet_tests "")
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md")
list(APPEND pages "${PROJECT_SOURCE_DIR}/docs/tutorial.md"
                  "${PROJECT_SOURCE_DIR}/docs/own-wrapper.md")
foreach(page IN LISTS pages)
  ferry_extract_snippets("${page}" whole_files snippet_tests)
endforeach()
if(NOT snippet_tests OR NOT whole_files)
  message(FATAL_ERROR "No C++ blocks were found in the docs")
endif()
configure_file(snippets_test.cpp.in snippets_test.cpp @ONLY)
ferry_add_test(api_snippets STANDARD 17 SOURCES "${CMAKE_CURRENT_BINARY_DIR}/snippets_test.cpp"
               INCLUDES "${CMAKE_CURRENT_SOURCE_DIR}" OPTIONS -Wno-unused RANKS 3)
add_library(api_whole_snippets OBJECT ${whole_files})
target_compile_features(api_whole_snippets PRIVATE cxx_std_17)
target_compile_options(api_whole_snippets PRIVATE ${ferry_warnings} -O0)
target_link_libraries(api_whole_snippets PRIVATE Ferry::ferry Eigen3::Eigen)

set(includes "$<TARGET_PROPERTY:api_whole_snippets,INCLUDE_DIRECTORIES>")
set(compile "${CMAKE_CXX_COMPILER}" -std=c++17 -fsyntax-only "-I$<JOIN:${includes},;-I>")
add_test(NAME api_refused_types
         COMMAND "${CMAKE_COMMAND}" "-DCOMPILE=${compile}"
                 "-DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/refused_types.cpp"
                 -P "${CMAKE_CURRENT_SOURCE_DIR}/OneErrorEach.cmake")
