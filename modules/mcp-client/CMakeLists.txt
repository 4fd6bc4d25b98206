ebb_module(ebb::mcp PRIVILEGED "it drives MCP's transports")
