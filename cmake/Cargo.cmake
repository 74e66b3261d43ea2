# Runs cargo. Gives the target ferry_cargo and the path ferry_rust_archive.

function(ferry_shell_quote out)
  list(TRANSFORM ARGN REPLACE "'" "'\\\\''")
  list(TRANSFORM ARGN REPLACE "^(.+)$" "'\\1'")
  list(JOIN ARGN " " joined)
  set(${out} "${joined}" PARENT_SCOPE)
endfunction()

if(FERRY_MPI)
  ferry_shell_quote(quoted_compiler "${CMAKE_C_COMPILER}")
  ferry_shell_quote(quoted_cflags ${ferry_mpi_cflags})
  ferry_shell_quote(quoted_libs ${ferry_mpi_libs})
  configure_file("${CMAKE_CURRENT_LIST_DIR}/mpicc.in" mpicc @ONLY
                 FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  # mpi-sys does not rebuild when the MPI changes, so each MPI has a target folder of its own.
  file(SHA256 "${FERRY_BUILT_MPI_HEADER_DIR}/mpi.h" header_hash)
  string(SHA256 variant "${header_hash} ${quoted_cflags} ${quoted_libs}")
  string(SUBSTRING "${variant}" 0 12 variant)
  # mpi-sys prefers these two variables to MPICC.
  set(environment --unset=MPI_PKG_CONFIG --unset=CRAY_MPICH_DIR "MPICC=${PROJECT_BINARY_DIR}/mpicc")
  set(features "")
else()
  set(variant serial)
  set(environment "")
  set(features --no-default-features)
endif()

set(target_folder "${PROJECT_BINARY_DIR}/cargo/${variant}")
set(ferry_rust_archive "${target_folder}/${FERRY_CARGO_PROFILE}/libferry.a")
# Runs from the source folder, where a source release keeps its vendored crates.
set(ferry_cargo_command
    "${CMAKE_COMMAND}" -E chdir "${PROJECT_SOURCE_DIR}"
    "${CMAKE_COMMAND}" -E env --unset=CARGO_BUILD_TARGET ${environment}
    "CARGO_TARGET_DIR=${target_folder}" "${FERRY_CARGO}")
set(ferry_cargo_options --locked --package ferry-mpi ${features})

add_custom_target(ferry_cargo
  COMMAND ${ferry_cargo_command} build --lib ${ferry_cargo_options} --profile ${FERRY_CARGO_PROFILE}
  BYPRODUCTS "${ferry_rust_archive}"
  COMMENT "Building Ferry's Rust library"
  VERBATIM)
