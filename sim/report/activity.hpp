#pragma once

#include <vector>

#include "gpu/launch_statistics.hpp"

namespace warpsim {

/// What the whole GPU did for one launch between two samples.
struct ActivityInterval {
  Cycles start{};  ///< from the start of the launch
  Cycles end{};
  // For the mean SM, at the start.
  double resident_warps = 0;
  double warps_awaiting_memory = 0;
  double warps_at_barrier = 0;
  // Shares of the peak.
  double issue_use = 0;
  double l2_use = 0;
  double dram_use = 0;
  double tensor_use = 0;
  double async_copy_use = 0;  ///< of what shared memory can take in
};

/// The launch must have a recording.
std::vector<ActivityInterval> activity_of(const LaunchStatistics& statistics, const GpuConfig& gpu);

}  // namespace warpsim
