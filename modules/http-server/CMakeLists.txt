ebb_module(ebb::http ebb::module_http_dispatch)
ebb_embed(ebb_module_http_server reference_assets reference.css reference.js)
