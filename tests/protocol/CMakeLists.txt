ebb_script_tests(protocol)
