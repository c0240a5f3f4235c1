#pragma once

#include <cstdint>
#include <string>

#include "exec/cluster.hpp"

// PTX's mbarrier: a barrier held in 64 bits of shared memory. Compiled code builds and reads those bits itself.
namespace warpsim::exec {

/// sm_80's. The low word is 2^30 less the expected count. The high word counts up from minus that count, and carries
/// into its top bit, the phase.
std::uint64_t after_arrival_sm80(std::uint64_t old, std::uint64_t /*operand*/ = 0);

// The rest is for sm_90's.

struct MbarrierChange {
  std::uint32_t arrivals = 0;
  std::uint32_t transactions = 0;  ///< modulo 2^32: completing ones are negative
  bool drops_out = false;
};

/// Returns whether that ends its phase. The place has been checked.
bool change_mbarrier(Cluster& cluster, SharedPlace mbarrier, const MbarrierChange& change);

/// Faults unless a lane can signal an mbarrier there, and orders what the warp has done before the end of its phase.
void prepare_to_signal(Warp& warp, int lane, SharedPlace mbarrier);

/// Ends a sleeping wait if its phase has ended.
bool retry_wait(Warp& warp, const MbarrierWait& wait);

/// "its phase still lacks 1 of 2 arrivals and 4,096 bytes".
std::string describe_phase(std::uint64_t bits);

}  // namespace warpsim::exec
