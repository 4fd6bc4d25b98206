#!/bin/bash
# Usage: fuzz/run.sh SECONDS [TARGET...]
# Builds the fuzz targets with ASan and UBSan, and runs each for SECONDS. Exits 1 if any finds a fault.
# Inputs are kept in build-fuzz/corpus/, and findings in build-fuzz/findings/.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ ! ${1:-} =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: fuzz/run.sh SECONDS [TARGET...]" >&2
  exit 2
fi
seconds=$1
shift
targets=("$@")
if ((${#targets[@]} == 0)); then
  mapfile -t targets < <(basename -s .cpp fuzz/*.cpp)
fi

tools/install-packages.sh build sanitize
cmake -S . -B build-fuzz -G Ninja -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=Sanitize \
  -DEBB_SANITIZERS=address,undefined -DEBB_FUZZ=ON -DEBB_TESTS=OFF >/dev/null
cmake --build build-fuzz --parallel "$(nproc)" --target "${targets[@]/#/fuzz_}"
python3 fuzz/seed.py build-fuzz/corpus

cd build-fuzz
status=0
for target in "${targets[@]}"; do
  mkdir -p findings "corpus/$target"
  if "fuzz/fuzz_$target" "corpus/$target" -max_total_time="$seconds" -max_len=16384 -timeout=120 \
    -rss_limit_mb=4096 -print_funcs=0 -artifact_prefix="findings/$target-" 2>"$target.log"; then
    echo "$target: $(tail -n 1 "$target.log")"
  else
    tail -n 60 "$target.log"
    echo "$target: FAILED; see build-fuzz/$target.log"
    status=1
  fi
done
exit $status
