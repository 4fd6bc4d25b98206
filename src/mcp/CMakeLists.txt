ebb_library(mcp ebb::rpc ebb::http)
