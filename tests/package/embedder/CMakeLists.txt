# examples/controller, built against an installed Ebb.
cmake_minimum_required(VERSION 3.25)
project(embedder LANGUAGES CXX)

find_package(ebb 0.1 CONFIG REQUIRED)
add_executable(workspace ../../../examples/controller/main.cpp)
target_link_libraries(workspace PRIVATE ebb::runtime)
