#!/usr/bin/env bash
# Builds examples/ledger against this repository's last commit, through FetchContent.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
log=$(mktemp)
trap 'rm -f "$log"' EXIT

"$root/examples/ledger/build.sh" fetched "file://$root" "$(git -C "$root" rev-parse HEAD)" | tee "$log"
grep -q 'Building.*ebb_ledger' "$log"
if grep -E 'Building.*(ebb_(manifest|cel|http|module_)|_test|/cli/)' "$log"; then
  echo "A program that links only ebb::ledger must not build these." >&2
  exit 1
fi
