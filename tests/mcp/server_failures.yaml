# The scenarios of MCP's conformance suite that mcp-server is expected to fail. docs/conformance.md says why.
server:
  - logging-set-level
  - tools-call-with-logging
  - resources-subscribe
  - resources-unsubscribe
