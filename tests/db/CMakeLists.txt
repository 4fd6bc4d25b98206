ebb_unit_tests(db ebb::db)
