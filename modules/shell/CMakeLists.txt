ebb_module(PRIVILEGED "it starts processes, and waits on their pipes")
