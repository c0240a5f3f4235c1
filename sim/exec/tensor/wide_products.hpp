#pragma once

#include "exec/tensor/accumulator.hpp"
#include "exec/tensor/core_sequence.hpp"
#include "exec/tensor/host_vectors.hpp"

// What multiply_panels and Accumulator::add do for the common dense forms, with the host's widest vectors.
namespace warpsim::exec {

/// D = C + A * B for one tile. A's core matrices alternate between its upper and lower rows as they go along k.
using AddWideProducts = void (*)(const Warp& warp, CoreSequence a, CoreSequence b, const Accumulator& sums, int tile);

/// Null if there is none for this form or this host.
AddWideProducts find_wide_products(const MatrixForm& form, HostVectors vectors);

}  // namespace warpsim::exec
