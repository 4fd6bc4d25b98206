ebb_unit_tests(stores ebb::ledger)
