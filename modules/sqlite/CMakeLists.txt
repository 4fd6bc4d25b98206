ebb_module(ebb::module_sql PRIVILEGED "it drives SQLite")
