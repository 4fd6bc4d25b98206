ebb_module(PRIVILEGED "it is the face of the step engine")
