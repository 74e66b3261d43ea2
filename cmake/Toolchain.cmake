# Stops the configure step if the Rust build would lack a tool.

find_program(FERRY_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin")
execute_process(COMMAND "${FERRY_CARGO}" --version WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
                OUTPUT_VARIABLE cargo_says ERROR_QUIET)
string(REGEX MATCH "[0-9]+\\.[0-9]+" cargo_version "${cargo_says}")
string(REGEX MATCH "\nrust-version = \"([0-9.]+)\"" match "${ferry_manifest}")
if(NOT cargo_version OR cargo_version VERSION_LESS CMAKE_MATCH_1)
  if(NOT cargo_version)
    set(cargo_version "none that runs")
  endif()
  message(FATAL_ERROR
    "Ferry needs cargo ${CMAKE_MATCH_1} or later, and found ${cargo_version}. Install Rust from "
    "https://rustup.rs or load your site's Rust module, or set -DFERRY_CARGO=/path/to/cargo.")
endif()

# mpi-sys reads mpi.h with libclang. These are the places where it looks.
function(ferry_require_libclang)
  if(DEFINED ENV{LIBCLANG_PATH})
    set(folders "$ENV{LIBCLANG_PATH}")
    if(NOT IS_DIRECTORY "${folders}" AND EXISTS "${folders}")
      return()
    endif()
  else()
    execute_process(COMMAND llvm-config --libdir OUTPUT_VARIABLE folders ERROR_QUIET
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    string(REPLACE ":" ";" folders "${folders}:$ENV{LD_LIBRARY_PATH}")
    list(APPEND folders /usr/lib* /usr/lib*/* /usr/lib*/*/* /usr/local/lib* /usr/local/lib*/*
                        /usr/local/lib*/*/* /usr/local/llvm*/lib*)
  endif()
  foreach(folder IN LISTS folders)
    file(GLOB libraries "${folder}/libclang.so*" "${folder}/libclang-[0-9]*.so*")
    if(libraries)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR
    "Ferry needs libclang to read mpi.h. Install libclang-dev (Debian) or clang-devel (Fedora), "
    "or set LIBCLANG_PATH in the environment to the folder of libclang.so.")
endfunction()

if(FERRY_MPI)
  ferry_require_libclang()
endif()
