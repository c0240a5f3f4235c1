#!/usr/bin/env bash
# Runs these probes on a card, and writes their tables to a folder; those of an H100 SXM5 are in h100/. Probes are built
# in BUILD_FOLDER, unless they are there already.
set -euo pipefail
usage="usage: tools/system_probes/record.sh BUILD_FOLDER RECORDING_FOLDER"
built=${1:?$usage}
recordings=${2:?$usage}
mkdir -p "$built" "$recordings"

record() {
  local table=$1 probe=$2
  shift 2
  [[ -x $built/$probe ]] ||
    nvcc -O2 -std=c++17 -arch=sm_90 -cudart shared "$(dirname "$0")/$probe.cu" -o "$built/$probe" \
      -Xlinker --as-needed -lcuda -lcupti
  timeout 30 "$built/$probe" "$@" >"$recordings/$table.tsv"
}

record facts facts
record calls calls
record chains chains
record copies copies
record chains_under_cupti chains cupti
