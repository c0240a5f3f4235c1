# The driver loads this into users' programs, so it takes no sanitizer and links nothing of warpsim's.
set(WARPSIM_SANITIZE OFF)
add_library(injected_tracer MODULE injected_tracer.cpp)
warpsim_build_options(injected_tracer)
target_include_directories(injected_tracer PRIVATE ${PROJECT_SOURCE_DIR}/sim)
target_compile_options(injected_tracer PRIVATE -fno-sanitize=all)
target_link_options(injected_tracer PRIVATE -fno-sanitize=all)
target_link_libraries(injected_tracer PRIVATE ${CMAKE_DL_LIBS})
