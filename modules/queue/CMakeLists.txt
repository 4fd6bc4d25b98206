ebb_module(ebb::module_effect PRIVILEGED "it hands keys to handlers, and keeps its count of a message's attempts in the ledger")
