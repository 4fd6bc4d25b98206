ebb_script_tests(examples tests)
