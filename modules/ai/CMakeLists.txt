ebb_module(ebb::module_effect PRIVILEGED "it records an agent's calls in the journal, and its run in the ledger")
