#!/usr/bin/env bash
# usage: lint.sh BUILD
# Checks the format of all code, and runs each language's linter and type checker.
set -euo pipefail
cd "$(dirname "$0")/.."

tracked() { git ls-files -z -- "$@"; }

tracked '*.cpp' '*.hpp' | xargs -0 clang-format-19 --dry-run --Werror
tracked '*.sh' '*.bash' .ci/run | xargs -0 shellcheck
tracked '*.py' | xargs -0 /usr/bin/flake8
tracked '*.py' ':!:tests/' ':!:*/tests/*' | xargs -0 /usr/bin/mypy --strict --cache-dir "$1/mypy"
tsc=(tools/node_modules/.bin/tsc --allowJs --checkJs --strict --noEmit --skipLibCheck --target es2022)
tracked '*.js' '*.mjs' | xargs -0 tools/node_modules/.bin/eslint --config tools/eslint.config.mjs
tracked src/console/page/'*.js' | xargs -0 "${tsc[@]}" --module es2022 --lib es2022,dom,dom.iterable
tracked bench/peers/'*.mjs' | xargs -0 "${tsc[@]}" --module nodenext \
  --typeRoots tools/node_modules/@types --types node
tools/tidy.py "$1"
