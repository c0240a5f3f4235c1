#!/usr/bin/env bash
# Runs the programs in tests/data/programs on an H100, and records what they print, for the tests of 'warpsim exec'.
# There is one run for each file h100/PROGRAM[.ARGUMENT].txt: to add one, make its file. Programs are built in the
# folder given, unless they are there already.
set -euo pipefail
built=$(realpath "${1:?usage: tools/record_programs.sh BUILD_FOLDER}")
cd "$(dirname "$0")/../tests/data/programs"
mkdir -p "$built"

for recording in h100/*.txt; do
  IFS=. read -r program argument <<<"$(basename "$recording" .txt)"
  [[ -x $built/$program ]] ||
    nvcc -O3 -std=c++17 -gencode arch=compute_90a,code=sm_90a "$program.cu" -o "$built/$program" -Xlinker --as-needed -lcuda -lnvrtc -lcublas -lcublasLt
  status=0
  timeout 15 "$built/$program" ${argument:+"$argument"} >"$recording" || status=$?
  echo "exit status $status" >>"$recording"
done
