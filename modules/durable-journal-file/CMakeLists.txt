ebb_module(ebb::module_durable_local ebb::db PRIVILEGED "it drives SQLite")
