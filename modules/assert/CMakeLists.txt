ebb_module(PRIVILEGED "it runs manifests and the checker, and reads compiled schemas")
