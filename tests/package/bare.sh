#!/usr/bin/env bash
# usage: bare.sh FOLDER [npm|wheel|tarball|dev]...
# As root: tries each package of FOLDER in a new Debian 12 root that has only what its user would have.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
packages=$(realpath "$1")
shift
(($#)) || set -- npm wheel tarball dev
# shellcheck disable=SC2016 # apt fills in the field
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
chmod a+rx "$work"
root=$work/root

new_root() { # MMDEBSTRAP OPTION...
  rm -rf --one-file-system "$root"
  mmdebstrap --quiet --variant=essential "$@" bookworm "$root" "$mirror"
  mkdir "$root/given"
  cp -r "$here"/bare/* "$root/given"
  install --directory --owner nobody "$root/home/user"
}

# As a plain user, with no network. Whatever the command leaves running ends with it.
in_root() { # COMMAND...
  chmod -R a+rX "$root/given"
  unshare --net --pid --fork --mount-proc --root "$root" --wd /home/user \
    /usr/bin/setpriv --reuid nobody --regid nogroup --clear-groups \
    env -i HOME=/home/user PATH=/usr/local/bin:/usr/bin:/bin "$@"
}

# Debian 12's is too old, so this is the one on PATH, with the libraries that it needs and the root lacks.
copy_node() {
  local node npm library
  node=$(realpath "$(command -v node)")
  npm=$(realpath "$(command -v npm)")
  cp -r --parents "$node" "${npm%/bin/*}" "$root"
  ln --symbolic "$node" "$root/usr/local/bin/node"
  ln --symbolic "$npm" "$root/usr/local/bin/npm"
  ldd "$node" | grep -oP '=> \K/\S+' | while read -r library; do
    [[ -e $root$library ]] || install -D "$library" "$root$library"
  done
}

try_npm() {
  new_root
  copy_node
  cp "$packages"/ebb-sdk-*.tgz "$root/given"
  in_root bash -ec '
    npm install --offline --no-audit --no-fund --no-update-notifier /given/ebb-sdk-*.tgz
    cp /given/saga.mjs .
    node --eval "require(\"node:assert\").ok(require(\"ebb-sdk\").effect)"
    ls node_modules/ebb-sdk/{LICENSE,NOTICES}
    /given/crash_and_drain.sh node_modules/.bin/ebb node saga.mjs'
}

try_wheel() {
  new_root --include=python3,python3-venv
  cp "$packages"/ebb_sdk-*.whl "$root/given"
  in_root bash -ec '
    python3 -m venv venv
    venv/bin/pip install --no-index /given/ebb_sdk-*.whl
    ls venv/lib/*/site-packages/{ebb/py.typed,ebb_sdk-*/{LICENSE,NOTICES}}
    venv/bin/python -c "from ebb.controller import serve"
    /given/crash_and_drain.sh venv/bin/ebb venv/bin/python /given/saga.py'
}

try_tarball() {
  new_root
  cp "$packages"/ebb-*-linux-*.tar.gz "$root/given"
  in_root bash -ec '
    tar --extract --file /given/ebb-*.tar.gz --strip-components 1
    ls LICENSE NOTICES
    mv bin/ebb .
    ./ebb init shop
    ./ebb check shop'
}

# The root gets what the package depends on, so a dependency that it forgets fails a build.
try_dev() {
  cp "$packages"/ebb-dev_*.deb "$work/ebb-dev.deb"
  new_root --include=g++,cmake,ninja-build "--include=$work/ebb-dev.deb" \
    --hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount
  (cd "$here/../.." && cp -r --parents examples/{ledger,controller} tests/package/embedder "$root/given")
  in_root bash -ec '
    /given/examples/ledger/build.sh installed /usr
    cmake -S /given/tests/package/embedder -B embedder -G Ninja
    cmake --build embedder
    embedder/workspace /given/examples/controller | grep "working in desk"'
}

for package in "$@"; do
  echo "== $package"
  "try_$package"
done
echo "Passed in a bare root: $*"
