ebb_unit_tests(http ebb::http)
