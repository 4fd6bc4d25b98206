ebb_unit_tests(modules ebb::module_console ebb::module_kv_store_memory ebb::module_scheduler)
