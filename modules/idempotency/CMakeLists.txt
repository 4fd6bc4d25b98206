ebb_module(ebb::module_kv_store ebb::module_effect)
