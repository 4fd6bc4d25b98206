ebb_script_tests(layers)
