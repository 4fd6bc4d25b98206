#!/usr/bin/env bash
# usage: deb.sh PACKAGE STARLARK_PACKAGE
# As root: installs both, runs them as `nobody` in an empty folder, and removes them again.
set -euo pipefail
acceptance=$(dirname "$0")/../../../shared/acceptance
if dpkg-query -W -f='${db:Status-Status}' ebb 2> /dev/null | grep -qx installed; then
  echo "ebb is installed already, and this check would remove it." >&2
  exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"; dpkg --purge ebb ebb-starlark' EXIT
apt-get install --yes --no-install-recommends "$(realpath "$1")" "$(realpath "$2")"
[[ ! -d $acceptance ]] || cp -r "$acceptance" "$work/acceptance"
cp "$(dirname "$0")/../../modules/starlark/tests/scripts.yaml" "$work"
mkdir "$work/empty"
chown -R nobody "$work"
cd "$work/empty"

as_nobody() { runuser -u nobody -- env -i PATH=/usr/bin:/bin "$@"; }
if [[ -d ../acceptance ]]; then
  as_nobody python3 ../acceptance/crash_drill.py /usr/bin/ebb
else
  echo "skipped the crash drill: the shared cases are absent"
fi
as_nobody ebb init shop
as_nobody ebb check shop
as_nobody ebb run ../scripts.yaml
dpkg --listfiles ebb-starlark | grep --count '/notices/golang-' | diff <(echo 3) -
