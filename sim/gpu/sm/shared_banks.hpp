#pragma once

#include <array>
#include <cstdint>

#include "exec/execution.hpp"

namespace warpsim {

/// What a warp's access costs shared memory.
struct SharedCost {
  int wavefronts = 0;
  int conflicts = 0;  ///< wavefronts beyond the fewest that an access of this width needs
  int bytes = 0;
};

using LaneOffsets = std::array<std::uint32_t, kMaxLanes>;

/// Lanes are served in groups whose data fills the banks once. Within a group, n different words of one bank take n
/// wavefronts; one word is broadcast, except to atomics.
SharedCost shared_cost(const LaneOffsets& offsets, LaneMask lanes, const MemoryUsage& usage, int banks);

}  // namespace warpsim
