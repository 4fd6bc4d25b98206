#!/usr/bin/env bash
# usage: build.sh installed PREFIX
#        build.sh fetched GIT_URL REVISION
# Copies this project to a temporary folder, builds it there against Ebb, and runs its saga.
set -euo pipefail

case ${1-} in
  installed) options=("-DCMAKE_PREFIX_PATH=$2") ;;
  fetched) options=("-DEBB_REPOSITORY=$2" "-DEBB_REVISION=$3") ;;
  *) sed -n '2,3s/^# //p' "$0" >&2 && exit 2 ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$(dirname "$0")" "$work/orders"
cmake -S "$work/orders" -B "$work/build" -G Ninja --log-level=WARNING "${options[@]}"
cmake --build "$work/build" -j "$(nproc)"
ctest --test-dir "$work/build" --verbose --no-tests=error
