ebb_module(ebb::module_sql PRIVILEGED "it uses the connections of sql")
