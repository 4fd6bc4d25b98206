ebb_module(ebb::module_kv_store ${CCTZ_LIBRARY} PRIVILEGED "it names its shared ticks from the manifest's graph, and starts fibers")
