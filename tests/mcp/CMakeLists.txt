ebb_script_tests(mcp)
ebb_unit_tests(mcp ebb::mcp)
add_subdirectory(recipes)
