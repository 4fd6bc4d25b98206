ebb_module(ebb::module_kv_store PRIVILEGED "it pins its holder in a durable run's journal")
