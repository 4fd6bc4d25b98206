cmake_minimum_required(VERSION 3.25)
project(ebb VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "A runtime for backends that undo what they started")

option(EBB_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(EBB_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
option(EBB_UNITY "Compile each folder as a few large files: a full build takes a third of the time" ON)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(EBB_SANITIZERS "" CACHE STRING "What to pass to -fsanitize")
if(EBB_SANITIZERS)
  add_compile_options(-fsanitize=${EBB_SANITIZERS} -fno-sanitize-recover=all -O0 -gline-tables-only)
  add_link_options(-fsanitize=${EBB_SANITIZERS})
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
if(EBB_TESTS)
  enable_testing()
  include(cmake/testing.cmake)
endif()

# A folder may use only those before it.
foreach(folder
    src/value src/io src/context src/lifecycle src/db src/ledger src/http src/cel src/schema src/manifest
    src/check src/kernel modules src/runtime src/console src/cli)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

if(EBB_TESTS)
  ebb_add_subdirectories(tests examples)
endif()
