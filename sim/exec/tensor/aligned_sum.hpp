#pragma once

#include "exec/tensor/accumulator.hpp"
#include "exec/tensor/host_vectors.hpp"
#include "exec/tensor/warp_group_factors.hpp"

// Floating-point sums as Hopper's tensor core makes them. It takes all of an instruction's products exactly, aligns
// them and C to the greatest of their exponents, truncates each, adds them as integers, and rounds once.
namespace warpsim::exec {

/// D = C + A * B. The host must have `vectors`, which change only the speed.
void add_aligned_products(const Warp& warp, const MatrixForm& form, const WarpGroupFactors& factors,
                          const Accumulator& sums, HostVectors vectors);

}  // namespace warpsim::exec
