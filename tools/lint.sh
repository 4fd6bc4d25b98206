#!/usr/bin/env bash
# usage: lint.sh BUILD
# Checks the format of all code, and runs each language's linter and type checker.
set -euo pipefail
cd "$(dirname "$0")/.."

tracked() { git ls-files -z -- "$@"; }

tracked '*.cpp' '*.hpp' | xargs -0 clang-format-19 --dry-run --Werror
tracked '*.sh' .ci/run | xargs -0 shellcheck
tracked '*.py' | xargs -0 /usr/bin/flake8
tracked '*.py' ':!:tests/' ':!:*/tests/*' | xargs -0 /usr/bin/mypy --strict --cache-dir "$1/mypy"
tools/tidy.py "$1"
