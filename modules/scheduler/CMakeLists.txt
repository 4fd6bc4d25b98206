ebb_module(ebb::module_kv_store ${CCTZ_LIBRARY})
