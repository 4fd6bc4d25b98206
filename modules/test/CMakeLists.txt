ebb_module(PRIVILEGED "it runs other manifests")
