ebb_module(ebb::module_sql)
