#pragma once

#include <cstdint>
#include <vector>

#include "exec/control/block_barriers.hpp"
#include "exec/control/simt_stack.hpp"

namespace warpsim::exec {

/// The rest of a warp's state, which few instructions need.
struct WarpExtras {
  SimtStack simt_stack;
  BarrierArrival arrival;
  std::uint32_t barrier_result = 0;
  std::uint32_t cluster_arrivals = 0;  ///< one more than the phase of its cluster's barrier in which it last arrived
  int extra_registers = 0;             ///< for each thread, beyond those that it was launched with
  bool awaits_cluster = false;
  bool has_slept = false;
  std::vector<std::uint32_t> local;

  void reset(LaneMask threads) {
    simt_stack.reset(threads);
    cluster_arrivals = 0;
    extra_registers = 0;
    awaits_cluster = has_slept = false;
  }

  bool operator==(const WarpExtras&) const = default;
};

}  // namespace warpsim::exec
