ebb_script_tests(check)
