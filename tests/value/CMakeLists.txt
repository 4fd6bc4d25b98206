ebb_unit_tests(value ebb::value)
