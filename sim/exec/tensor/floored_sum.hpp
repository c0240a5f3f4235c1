#pragma once

#include "exec/tensor/accumulator.hpp"
#include "exec/tensor/warp_group_factors.hpp"

namespace warpsim::exec {

/// A faster add_aligned_products for HostVectors::Avx512Popcount, a dense A and fp32 sums. It stops before a tile with
/// a factor that is huge or not finite, or a sum near the ends of a float's range, and returns how many tiles it has
/// done.
int add_floored_products(const Warp& warp, const MatrixForm& form, const WarpGroupFactors& factors,
                         const Accumulator& sums);

}  // namespace warpsim::exec
