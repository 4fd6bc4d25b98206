ebb_script_tests(sdk.python tests)
