ebb_script_tests(zones)
