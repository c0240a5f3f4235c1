#!/usr/bin/env bash
# Compiles the shipped CUDA examples and the tests' kernels again, into the listings that run with no toolkit.
# Usage: tools/update_listings.sh [WARPSIM]
set -euo pipefail
warpsim=$(realpath "${1:-build/warpsim}")
cd "$(dirname "$0")/.."

for source in workloads/compiled/*.cu; do
  architectures=(--arch sm_80 --arch sm_86 --arch sm_90a)
  if [[ $source == *_hopper_* ]]; then architectures=(--arch sm_90a); fi
  "$warpsim" compile "$source" "${architectures[@]}" -o "traces/$(basename "$source" .cu).sass"
done
for source in tests/data/sass/*.cu; do
  "$warpsim" compile "$source" --arch sm_80 --arch sm_90a -o "${source%.cu}.sass"
done
kernels=validation/published/workloads/kernels
"$warpsim" compile "$kernels.cu" --arch sm_80 --arch sm_86 -o "$kernels.sass"
