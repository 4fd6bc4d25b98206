ebb_unit_tests(cel ebb::cel)
ebb_script_tests(cel)
