ebb_unit_tests(histories ebb::runtime ebb::module_durable_local)

# These include journal/history.hpp, some of whose names execution.* and replay.cpp define too.
foreach(source deploys/fit deploys/strays replay/failed_steps replay/history_tree)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/modules/durable-local/${source}.cpp
    TARGET_DIRECTORY ebb_module_durable_local PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endforeach()
