#!/bin/sh
# usage: run.sh SUITE...
# Runs suites against the binary that EBB names. Exits with 77, for skipped, without the servers that `make test` installs.
if [ ! -d "$(dirname "$0")/../node_modules/@modelcontextprotocol/server-memory" ]; then
  echo "skipped: the packages of tests/mcp/package.json are not installed"
  exit 77
fi
exec node --test --test-reporter spec "$@"
