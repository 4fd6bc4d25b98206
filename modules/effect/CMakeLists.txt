ebb_module(ebb::ledger)
