ebb_module(ebb::module_kv_store ebb::module_effect PRIVILEGED "it asks the ledger what became of receipts")
