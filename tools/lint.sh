#!/usr/bin/env bash
# usage: lint.sh BUILD
# Checks the format of all code, and runs each language's linter and type checker.
set -euo pipefail
cd "$(dirname "$0")/.."

tracked() { git ls-files -z -- "$@"; }

tracked '*.cpp' '*.hpp' | xargs -0 clang-format-19 --dry-run --Werror
tracked '*.sh' '*.bash' .ci/run | xargs -0 shellcheck
tracked '*.py' | xargs -0 /usr/bin/flake8

mypy=(/usr/bin/mypy --strict --cache-dir "$1/mypy")
tracked '*.py' ':!:tests/' ':!:*/tests/*' ':!:sdk/python/' ':!:examples/checkout-python/' |
  MYPYPATH=sdk/python xargs -0 "${mypy[@]}"
MYPYPATH=sdk/python "${mypy[@]}" --package ebb
tracked examples/checkout-python/'*.py' | MYPYPATH=sdk/python xargs -0 "${mypy[@]}"

tracked '*.js' '*.mjs' sdk/typescript/src | xargs -0 tools/node_modules/.bin/eslint --config tools/eslint.config.mjs
tools/node_modules/.bin/tsc --project sdk/typescript --noEmit
tsc=(tools/node_modules/.bin/tsc --allowJs --checkJs --strict --noEmit --skipLibCheck --target es2022)
for_node=(--module nodenext --typeRoots tools/node_modules/@types --types node)
tracked src/console/page/'*.js' | xargs -0 "${tsc[@]}" --module es2022 --lib es2022,dom,dom.iterable
tracked bench/peers/'*.mjs' | xargs -0 "${tsc[@]}" "${for_node[@]}"
tracked examples/checkout-typescript/'*.mjs' examples/stripe/'*.js' | xargs -0 "${tsc[@]}" "${for_node[@]}"

tracked '*.go' | xargs -0 gofmt -d | diff /dev/null -
GO111MODULE=off GOPATH=/usr/share/gocode go vet ./sdk/starlark

tools/tidy.py "$1"
