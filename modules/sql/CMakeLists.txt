ebb_module(ebb::db PRIVILEGED "it shares transactions with the ledger")
