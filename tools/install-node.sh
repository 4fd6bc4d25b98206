#!/usr/bin/env bash
# usage: install-node.sh FOLDER [LEAST_VERSION]
# The TypeScript SDK needs Node.js 20, MCP's conformance suite needs 22, and Debian 12 has 18. Unless PATH or FOLDER/bin
# has one that is new enough, this installs conda-forge's into FOLDER with micromamba, and fails if that is absent too.
set -euo pipefail

least=${2:-20}
version=$(PATH="$1/bin:$PATH" node --version 2> /dev/null || echo v0)
major=${version%%.*}
if ((${major#v} >= least)) && command -v npm > /dev/null; then exit 0; fi

if ! command -v micromamba > /dev/null; then
  echo "There is no Node.js $least or later with npm, and no micromamba to install it." >&2
  exit 1
fi

echo "Installing Node.js into $1"
micromamba create --quiet --yes --prefix "$1/conda" --override-channels --channel conda-forge nodejs=22
# Only these three: CMake looks for libraries beside each folder of PATH, and would find conda-forge's.
mkdir -p "$1/bin"
ln --symbolic --force --relative "$1"/conda/bin/{node,npm,npx} "$1/bin"
