ebb_unit_tests(manifest ebb::manifest)
