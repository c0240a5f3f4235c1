# Makes `target`, a library that tells a program where configs/, workloads/ and traces/ are when they do not lie beside
# it. The installed package calls this too: only then is the folder known, since an installation can be moved.
function(warpsim_add_data_folder target folder)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/linked_data_folder.cpp.in ${target}.cpp @ONLY)
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()
