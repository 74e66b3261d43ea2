if(FERRY_MPI)
  ferry_add_folders(*)
endif()
