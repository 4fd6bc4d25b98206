#!/usr/bin/env bash
# Prints the copyright notices and licences of the libraries that are linked into the portable ebb.
set -euo pipefail

packages=(libabsl-dev libcctz-dev libcli11-dev libfmt-dev libfyaml-dev libprotozero-dev libre2-dev libsqlite3-dev
  libssl-dev zlib1g-dev)

section() { # TITLE FILE
  printf '\n\n======== %s ========\n\n' "$1"
  cat "$2"
}

cat << 'TEXT'
bin/ebb contains the libraries below, as Debian builds them. The text for each is Debian's record of its source
package, which also covers files that are not in bin/ebb. `apt-get source PACKAGE=VERSION` fetches that source.

It also contains parts of Boost, under the Boost Software License 1.0, and of GCC's libstdc++ and libgcc, under the
GCC Runtime Library Exception 3.1. Neither asks for a notice in a compiled program.
TEXT

records=()
for package in "${packages[@]}"; do
  records+=("/usr/share/doc/$package/copyright")
  section "$(dpkg-query --show --showformat='${source:Package} ${source:Version}' "$package")" "${records[-1]}"
done

# The records refer to these by their path on Debian.
grep -ho '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "${records[@]}" | sort -u | while read -r licence; do
  section "$licence" "$licence"
done
