# Sets `warpsim_dependencies` to the libraries that warpsim links, and `warpsim_header_dependencies` to those that only
# compiling it needs. warpsimConfig.cmake.in finds the former again for users of the installed library.
find_package(Boost 1.74 CONFIG COMPONENTS program_options filesystem iostreams)
# Those who come by pip have seen no README.
if(NOT Boost_FOUND)
  message(FATAL_ERROR "Building warpsim needs Boost and a few other libraries. On Debian or Ubuntu, "
                      "tools/install_dependencies.sh installs them; docs/install.md lists them for other systems.")
endif()
find_package(nlohmann_json 3.10 REQUIRED)
find_package(spdlog REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_library(WARPSIM_LZ4 lz4 REQUIRED)
find_library(WARPSIM_ZSTD zstd REQUIRED)
find_path(WARPSIM_XXHASH_DIR xxhash.h REQUIRED)
find_file(WARPSIM_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED DOC "chart.min.js of Chart.js 3")

set(warpsim_header_dependencies nlohmann_json::nlohmann_json)
set(warpsim_dependencies Boost::program_options Boost::filesystem Boost::iostreams spdlog::spdlog fmt::fmt
                         Threads::Threads TBB::tbb ${WARPSIM_LZ4} ${WARPSIM_ZSTD} ${CMAKE_DL_LIBS})
