ebb_module(ebb::module_durable ebb::module_effect PRIVILEGED "it is the step engine's journal")
