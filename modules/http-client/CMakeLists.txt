ebb_module(ebb::http PRIVILEGED "it drives the HTTP client, and traces its requests")
