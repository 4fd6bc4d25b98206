ebb_unit_tests(schema ebb::schema)
