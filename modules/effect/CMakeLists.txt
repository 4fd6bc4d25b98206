ebb_module(ebb::ledger PRIVILEGED "it is the face of the ledger")
