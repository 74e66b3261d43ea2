find_package(GTest)
if(NOT GTest_FOUND)
  message(FATAL_ERROR "Ferry's tests need GoogleTest. Install libgtest-dev (Debian) or "
                      "gtest-devel (Fedora), or configure with -DBUILD_TESTING=OFF.")
endif()

ferry_add_folders(* compat/*)
