# Warnings, include paths and the check of layers, shared by everything compiled here.
function(ebb_configure target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
    $<$<BOOL:${EBB_WERROR}>:-Werror>
    # GCC 12 reports these inside std::string and std::optional when it optimises correct code.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
    # It would copy a Value's two words with one load, which stalls when they have just been stored.
    $<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${EBB_UNITY} UNITY_BUILD_BATCH_SIZE 16)
  set_property(GLOBAL APPEND PROPERTY EBB_TARGETS ${target})
endfunction()

# ebb_library(NAME LINK...): the sources of the current folder, less tests/, as the library ebb::NAME.
function(ebb_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(FILTER sources EXCLUDE REGEX "^tests/")
  add_library(ebb_${name} STATIC ${sources})
  add_library(ebb::${name} ALIAS ebb_${name})
  ebb_configure(ebb_${name})
  target_compile_features(ebb_${name} PUBLIC cxx_std_20)
  target_include_directories(ebb_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(ebb_${name} PUBLIC ${ARGN})
  set_target_properties(ebb_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY EBB_LIBRARIES ebb_${name})
endfunction()

# ebb_header_library(NAME LINK...): the current folder, which has only headers, as the library ebb::NAME.
function(ebb_header_library name)
  add_library(ebb_${name} INTERFACE)
  add_library(ebb::${name} ALIAS ebb_${name})
  target_link_libraries(ebb_${name} INTERFACE ${ARGN})
  set_target_properties(ebb_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY EBB_LIBRARIES ebb_${name})
  set_property(GLOBAL APPEND PROPERTY EBB_TARGETS ebb_${name})
endfunction()

# ebb_embed(TARGET NAME FILE...): lets TARGET `#include "NAME.inc"`, which expands to one
# `{"path", "text"},` for each file, with the path as given.
function(ebb_embed target name)
  set(entries "")
  foreach(path ${ARGN})
    file(READ ${CMAKE_CURRENT_SOURCE_DIR}/${path} text)
    string(APPEND entries "{\"${path}\", R\"ebb_embed(${text})ebb_embed\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.inc)
  file(WRITE ${output}.new "${entries}")
  file(COPY_FILE ${output}.new ${output} ONLY_IF_DIFFERENT)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()

# Adds each folder directly inside the given ones that has a CMakeLists.txt.
function(ebb_add_subdirectories)
  foreach(parent ${ARGN})
    file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
    foreach(list ${lists})
      cmake_path(GET list PARENT_PATH folder)
      add_subdirectory(${folder})
    endforeach()
  endforeach()
endfunction()
