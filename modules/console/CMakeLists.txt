ebb_module(ebb::module_stream PRIVILEGED "it waits on standard input, and reads the kernel's options")
