ebb_module(ebb::mcp ebb::module_http_server PRIVILEGED "it drives the HTTP server and the standard streams")
