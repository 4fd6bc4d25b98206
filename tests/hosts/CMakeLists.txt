ebb_script_tests(hosts)
