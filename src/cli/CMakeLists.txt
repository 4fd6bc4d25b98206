find_package(CLI11 CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(ebb ${sources})
ebb_configure(ebb)
target_link_libraries(ebb PRIVATE ebb::runtime ebb::proxy ebb::console ebb::sdk CLI11::CLI11 SQLite::SQLite3)
# Only a program may choose its allocator, so the libraries do not. A sanitizer brings its own.
if(NOT EBB_SANITIZERS AND PROJECT_IS_TOP_LEVEL)
  find_package(mimalloc CONFIG REQUIRED)
  target_link_libraries(ebb PRIVATE mimalloc)
endif()
ebb_embed(ebb starter ../../examples/starter/telo.yaml)
set_target_properties(ebb PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(command.cpp PROPERTIES
  COMPILE_DEFINITIONS EBB_VERSION="${PROJECT_VERSION}" SKIP_UNITY_BUILD_INCLUSION ON)
