cmake_minimum_required(VERSION 3.22)
project(saxpy_scaling LANGUAGES CXX)

find_package(warpsim REQUIRED)

add_executable(saxpy_scaling main.cpp)
target_link_libraries(saxpy_scaling PRIVATE warpsim::warpsim)
