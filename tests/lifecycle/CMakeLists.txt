ebb_unit_tests(lifecycle ebb::lifecycle)
