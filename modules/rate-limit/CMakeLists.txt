ebb_module(ebb::module_cache)
