find_package(CLI11 CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(ebb ${sources})
ebb_configure(ebb)
target_link_libraries(ebb PRIVATE ebb::runtime ebb::console CLI11::CLI11 SQLite::SQLite3)
ebb_embed(ebb starter ../../examples/starter/telo.yaml)
set_target_properties(ebb PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(command.cpp PROPERTIES
  COMPILE_DEFINITIONS EBB_VERSION="${PROJECT_VERSION}" SKIP_UNITY_BUILD_INCLUSION ON)
