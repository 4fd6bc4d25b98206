ebb_script_tests(formats)
