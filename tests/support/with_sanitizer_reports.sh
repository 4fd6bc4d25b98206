#!/bin/bash
# with_sanitizer_reports.sh FOLDER COMMAND...: runs COMMAND, and fails if it fails or if any process under it
# makes a sanitizer report. A test may kill its child or expect it to fail, so exit codes alone would miss
# reports. They are printed at the end and kept in FOLDER, as report.PROGRAM.PID.
set -euo pipefail
shopt -s nullglob

mkdir -p "$1"
folder=$(realpath "$1")
shift
rm -f "$folder"/report.*

support=$(realpath "$(dirname "$0")")
logging="log_path='$folder/report':log_exe_name=1"
export ASAN_OPTIONS="$logging" UBSAN_OPTIONS="$logging:print_stacktrace=1"
export TSAN_OPTIONS="$logging:suppressions='$support/tsan.supp'"

status=0
"$@" || status=$?

reports=("$folder"/report.*)
if ((${#reports[@]})); then
  tail --verbose --lines +1 "${reports[@]}" >&2
  echo "${#reports[@]} processes made a sanitizer report; see $folder" >&2
  exit 1
fi
exit "$status"
