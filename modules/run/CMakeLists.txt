ebb_module(ebb::module_effect PRIVILEGED "it is the face of the step engine")
