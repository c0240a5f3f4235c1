#!/usr/bin/env bash
# Compiles the kernels of warpsim's cuBLAS again, into the listings that are built into it.
# Usage: tools/update_blas_listings.sh [WARPSIM]
set -euo pipefail
warpsim=$(realpath "${1:-build/warpsim}")
cd "$(dirname "$0")/../sim/blas"
mkdir -p listings

list() {
  "$warpsim" compile "kernels/$1.cu" --arch "$2" --flag=-std=c++20 --flag=--expt-relaxed-constexpr \
    -o "listings/$1_$2.sass"
  xz --force -9 "listings/$1_$2.sass"
}

jobs=()
for source in fma mma streaming wgmma; do
  for architecture in sm_80 sm_90a; do
    [[ $source$architecture != wgmmasm_80 ]] || continue
    list "$source" "$architecture" &
    jobs+=($!)
  done
done
for job in "${jobs[@]}"; do wait "$job"; done
# CI checks this, so that no listing outlives its source.
sha256sum kernel_arguments.hpp kernels/* >listings/sources.sha256
