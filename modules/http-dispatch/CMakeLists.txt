ebb_module(ebb::http)
