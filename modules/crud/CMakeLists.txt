ebb_module(ebb::module_http_server ebb::module_sql_repository PRIVILEGED "it adds routes to the HTTP server")
