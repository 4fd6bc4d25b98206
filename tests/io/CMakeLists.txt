ebb_unit_tests(io ebb::io)
