ebb_unit_tests(ledger ebb::ledger)
