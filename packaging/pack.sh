#!/usr/bin/env bash
# usage: pack.sh PORTABLE_EBB FOLDER
# Writes into FOLDER the three packages that carry that binary: the tarball, the npm package and the wheel.
# sdk/typescript must have been built.
set -euo pipefail
umask 022
root=$(realpath "$(dirname "$0")/..")
binary=$(realpath "$1")
out=$(realpath "$2")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

read -r _ version < <("$binary" --version)
machine=$(uname --machine)
glibc=$(readelf --version-info "$binary" | grep -oP 'GLIBC_\K\d+\.\d+' | sort --version-sort | tail -1)

add_binary() { install -D "$binary" "$1/bin/ebb"; }

add_licences() {
  cp "$root/LICENSE" "$1"
  "$root/packaging/portable/notices.sh" > "$1/NOTICES"
}

pack_tarball() {
  local name=ebb-$version-linux-$machine
  add_binary "$stage/$name"
  add_licences "$stage/$name"
  tar --create --gzip --owner=0 --group=0 --file "$out/$name.tar.gz" --directory "$stage" "$name"
}

pack_npm() (
  mkdir "$stage/npm"
  cd "$stage/npm"
  tar --create --directory "$root/sdk/typescript" --exclude node_modules . | tar --extract
  add_binary .
  add_licences .
  npm pkg delete scripts devDependencies
  npm pkg set "version=$version" 'files[]=NOTICES' \
    "cpu[0]=$(node --print process.arch)" 'libc[0]=glibc'
  npm pack --loglevel warn --pack-destination "$out" > /dev/null
)

pack_wheel() (
  mkdir "$stage/wheel"
  cd "$stage/wheel"
  cp -r "$root"/sdk/python/{pyproject.toml,README.md,ebb} .
  cp "$root/packaging/wheel_command.py" ebb/__main__.py
  echo "$version" > VERSION
  add_binary ebb
  add_licences .
  PYTHONWARNINGS=ignore /usr/bin/python3 -m build --wheel --no-isolation --outdir "$out" \
    "--config-setting=--build-option=--plat-name=manylinux_${glibc/./_}_$machine" > /dev/null
)

rm -f "$out"/{ebb-*-linux-*.tar.gz,ebb-sdk-*.tgz,ebb_sdk-*.whl}
pack_tarball
pack_npm
pack_wheel
ls "$out"/{ebb-*-linux-*.tar.gz,ebb-sdk-*.tgz,ebb_sdk-*.whl}
