#!/usr/bin/env bash
# usage: install-packages.sh JOB...
# On Debian 12, installs what packages.txt lists for these jobs and is missing. Elsewhere it only lists it.
set -euo pipefail

missing=()
while read -r job packages; do
  [[ " $* " == *" $job "* ]] || continue
  for package in $packages; do
    status=$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) || true
    [[ $status == installed ]] || missing+=("$package")
  done
done < "$(dirname "$0")/packages.txt"
((${#missing[@]})) || exit 0

if ! grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
  echo "This is not Debian 12, so nothing is installed for you. You need the equivalents of: ${missing[*]}" >&2
  exit 0
fi

echo "Installing: ${missing[*]}"
as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}"
