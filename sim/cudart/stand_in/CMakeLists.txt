# The library runs inside users' programs, so it takes no sanitizer and links nothing of warpsim's.
set(WARPSIM_SANITIZE OFF)
warpsim_sources(stand_in_sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(warpsim_stand_in SHARED ${stand_in_sources})
warpsim_build_options(warpsim_stand_in)
target_include_directories(warpsim_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/sim ${PROJECT_SOURCE_DIR}/sim/include)
target_compile_options(warpsim_stand_in PRIVATE -fno-sanitize=all)
target_link_options(warpsim_stand_in PRIVATE -fno-sanitize=all
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(warpsim_stand_in PRIVATE Threads::Threads)
set_target_properties(warpsim_stand_in PROPERTIES OUTPUT_NAME cudart SOVERSION 13)
