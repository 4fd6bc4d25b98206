ebb_module(ebb::http ebb::module_http_dispatch PRIVILEGED "it drives the HTTP server")
ebb_embed(ebb_module_http_server reference_assets reference.css reference.js)
