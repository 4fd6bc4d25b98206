#!/bin/sh
# usage: run.sh SUITE...
# Runs suites against the binary that EBB names. Exits with 77, for skipped, without Node.js 20 or later.
if ! node -e 'process.exit(parseInt(process.versions.node) >= 20 ? 0 : 1)' 2>/dev/null; then
  echo "skipped: the TypeScript SDK needs Node.js 20 or later"
  exit 77
fi
exec node --test --test-reporter spec "$@"
