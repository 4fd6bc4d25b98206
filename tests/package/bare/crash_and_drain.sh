#!/usr/bin/env bash
# usage: crash_and_drain.sh EBB SAGA...
# SAGA is the command that runs saga.mjs or saga.py. Each of their effects makes a file in the current folder.
set -euo pipefail
ebb=$1
shift

expect_files() { diff <(echo "$1") <(echo order-*); }
expect_scopes() { # STATUS NAMES
  "$ebb" effects list --json --status "$1" | grep -oP '"name": *"\K[a-z]+' | diff <(echo "$2") -
}

"$@" kept
expect_files "order-kept.charged order-kept.reserved"

status=0
"$@" killed || status=$?
((status == 128 + 9))
expect_files "order-kept.charged order-kept.reserved order-killed.charged order-killed.reserved"
expect_scopes open killed

"$@" drain
expect_files "order-kept.charged order-kept.reserved"
expect_scopes closed kept
expect_scopes completed killed
"$ebb" effects list
