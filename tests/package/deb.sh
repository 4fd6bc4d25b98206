#!/usr/bin/env bash
# usage: deb.sh PACKAGE
# As root: installs the package, runs it as `nobody` in an empty folder, and removes it again.
set -euo pipefail
acceptance=$(dirname "$0")/../../../shared/acceptance
if dpkg-query -W -f='${db:Status-Status}' ebb 2> /dev/null | grep -qx installed; then
  echo "ebb is installed already, and this check would remove it." >&2
  exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"; dpkg --purge ebb' EXIT
apt-get install --yes --no-install-recommends "$(realpath "$1")"
[[ ! -d $acceptance ]] || cp -r "$acceptance" "$work/acceptance"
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
