ebb_unit_tests(histories ebb::runtime ebb::module_durable_local)
