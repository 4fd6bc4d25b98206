ebb_module(ebb::db)
