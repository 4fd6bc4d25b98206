ebb_module(ebb::module_codec)
