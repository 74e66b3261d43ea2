# A project that uses Ferry: installed, or from FERRY_SOURCE (a folder) or FERRY_GIT (a URL).
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES ${CONSUMER_LANGUAGE})

if(FERRY_SOURCE)
  add_subdirectory("${FERRY_SOURCE}" ferry)
elseif(FERRY_GIT)
  include(FetchContent)
  FetchContent_Declare(Ferry GIT_REPOSITORY "${FERRY_GIT}" GIT_TAG under-test)
  FetchContent_MakeAvailable(Ferry)
else()
  find_package(Ferry ${FERRY_WANTED} CONFIG REQUIRED)
endif()

set_source_files_properties(sum.c PROPERTIES LANGUAGE ${CONSUMER_LANGUAGE})
add_executable(with_shared sum.c)
target_link_libraries(with_shared PRIVATE Ferry::ferry)
add_executable(with_static sum.c)
target_link_libraries(with_static PRIVATE Ferry::ferry_static)
