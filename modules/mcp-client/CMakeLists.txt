ebb_module(ebb::mcp PRIVILEGED "it drives MCP's transports")
target_compile_definitions(ebb_module_mcp_client PRIVATE EBB_VERSION="${PROJECT_VERSION}")
