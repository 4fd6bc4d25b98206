ebb_module(ebb::module_durable ebb::module_effect)
