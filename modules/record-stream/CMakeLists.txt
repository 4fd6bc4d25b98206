ebb_module(ebb::module_stream PRIVILEGED "its readers wait on condition variables")
