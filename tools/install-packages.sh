#!/usr/bin/env bash
# usage: install-packages.sh JOB...
# On Debian 12, installs what packages.txt lists for these jobs and is missing. Elsewhere it only lists it.
# NAME/bookworm-backports comes from Debian's backports, after the others; list what it depends on too.
set -euo pipefail

missing=()
backports=()
while read -r job packages; do
  [[ " $* " == *" $job "* ]] || continue
  for package in $packages; do
    status=$(dpkg-query -W -f='${db:Status-Status}' "${package%/*}" 2>/dev/null) || true
    [[ $status != installed ]] || continue
    if [[ $package == */bookworm-backports ]]; then backports+=("$package"); else missing+=("$package"); fi
  done
done < "$(dirname "$0")/packages.txt"
wanted=("${missing[@]}" "${backports[@]}")
((${#wanted[@]})) || exit 0

if ! grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
  echo "This is not Debian 12, so nothing is installed for you. You need the equivalents of: ${wanted[*]}" >&2
  exit 0
fi

echo "Installing: ${wanted[*]}"
as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}"
# Debian starts it on every interface, and the tests start a broker of their own.
if [[ " ${missing[*]} " == *" rabbitmq-server "* && -d /run/systemd/system ]]; then
  "${as_root[@]}" systemctl disable --now rabbitmq-server.service epmd.socket epmd.service
fi
((${#backports[@]})) || exit 0

# From the mirror that the machine already uses, through a list of sources that lasts only for this.
# shellcheck disable=SC2016 # apt fills in the field
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
folder=$(mktemp -d)
trap '"${as_root[@]}" rm -rf "$folder"' EXIT
chmod a+rx "$folder"
mkdir "$folder/lists"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm-backports main" > "$folder/sources.list"
apt=(apt-get -qq -o "Dir::Etc::SourceList=$folder/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$folder/lists")
"${as_root[@]}" "${apt[@]}" update
"${as_root[@]}" "${apt[@]}" install --yes --no-install-recommends "${backports[@]}"
