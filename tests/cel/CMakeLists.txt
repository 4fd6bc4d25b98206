ebb_unit_tests(cel ebb::cel)
