ebb_module(ebb::module_stream)
