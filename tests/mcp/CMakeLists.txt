ebb_script_tests(mcp)
