ebb_module(ebb::module_ai ebb::module_http_client PRIVILEGED "it drives the HTTP client")
