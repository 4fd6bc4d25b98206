ebb_script_tests(proxy)
