ebb_module(ebb::module_ai PRIVILEGED "it builds on `ai`")
