# The Python package's compiled parts. pyproject.toml has scikit-build-core install the component "python".
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS core.cpp)
warpsim_build_options(_core)
target_link_libraries(_core PRIVATE warpsim_library ${CMAKE_DL_LIBS})
target_compile_definitions(_core PRIVATE WARPSIM_VERSION="${PROJECT_VERSION}")

# Laid out as an installation is, so that the program finds its data.
install(TARGETS _core LIBRARY DESTINATION warpsim COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS warpsim RUNTIME DESTINATION warpsim/bin COMPONENT python EXCLUDE_FROM_ALL)
foreach(folder configs workloads traces validation)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder} DESTINATION warpsim/share/warpsim COMPONENT python EXCLUDE_FROM_ALL)
endforeach()
