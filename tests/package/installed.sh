#!/usr/bin/env bash
# usage: installed.sh BUILD
# Installs a build into a temporary folder, and uses each thing that it gives.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$1" --prefix "$work/prefix" > /dev/null
cd "$work"
PATH=$work/prefix/bin:$PATH
grep -q '^\.SS .*ebb effects reconcile' prefix/share/man/man1/ebb.1
grep -q '^\.B .*\\-\\-metrics' prefix/share/man/man1/ebb.1

# shellcheck source=packaging/completion.bash
source prefix/share/bash-completion/completions/ebb
completes() { # EXPECTED WORD...
  COMP_WORDS=(ebb "${@:2}") COMP_CWORD=$(($# - 1))
  _ebb ebb "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
  diff <(echo "$1") <(echo "${COMPREPLY[*]}")
}
completes "console" con
completes "recover reconcile" effects rec
completes "retry rebind" runs re
completes "--metrics" run shop --me
completes "succeeded failed" effects reconcile --outcome ""
completes "" run ""

"$root/examples/ledger/build.sh" installed "$work/prefix"
cmake -S "$root/tests/package/embedder" -B embedder -G Ninja "-DCMAKE_PREFIX_PATH=$work/prefix"
cmake --build embedder
embedder/workspace "$root/examples/controller" | grep 'working in desk'
