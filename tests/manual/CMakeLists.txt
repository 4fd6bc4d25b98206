ebb_script_tests(manual)
