ebb_unit_tests(context ebb::context)
