# Compiles the bytes of the shared library `target` into warpsim, as `std::string_view warpsim::<target>_bytes()`, so
# that there is no file to install or to find.
function(warpsim_embed_library target)
  set(embedded_file ${CMAKE_CURRENT_BINARY_DIR}/${target}.bytes)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${target}_bytes.cpp)
  add_custom_command(OUTPUT ${embedded_file} COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:${target}> ${embedded_file}
                     DEPENDS ${target} VERBATIM)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded_library.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${embedded_file})
  target_sources(warpsim_library PRIVATE ${source})
endfunction()
