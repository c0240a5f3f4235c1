#!/usr/bin/env bash
# On an H100: prints, as CSV, the times of warpsim's matrix products and of cuBLAS's.
# Usage: tools/blas_probes/run.sh tuning|held_out best|all
set -euo pipefail
cd "$(dirname "$0")/../.."
built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT

flags=(-std=c++20 --expt-relaxed-constexpr -arch=sm_90a)
for source in sim/blas/kernels/*.cu; do
  nvcc "${flags[@]}" -cubin "$source" -o "$built/$(basename "$source" .cu).cubin" &
done
nvcc "${flags[@]}" -O2 -Isim -Isim/include tools/blas_probes/compare.cu sim/blas/{estimate,method,plan}.cpp \
  -lcublas -lcuda -o "$built/compare"
wait
python3 tools/blas_probes/shapes.py "$1" | "$built/compare" "$built" "$2"
