ebb_module(ebb::module_durable_local ebb::module_postgres PRIVILEGED "it drives PostgreSQL")
