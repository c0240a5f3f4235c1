#pragma once

#include <set>
#include <string>
#include <vector>

#include "runtime/results.hpp"

namespace warpsim {

/// Some warps of each block, and their sleeps on mbarriers at one place in the source.
struct MbarrierWaitGroup {
  std::set<int> warps;
  std::set<std::int64_t> mbarriers;  ///< in bytes from the start of the kernel's shared memory
  std::string place;
  MbarrierSleeps sleeps{};
};

/// The longest first. Warps that wait on the same mbarriers, such as a pipeline's stages, make one group.
std::vector<MbarrierWaitGroup> group_mbarrier_waits(const LaunchResult& launch);

/// "0-7", "8, 10"
std::string warps_text(const MbarrierWaitGroup& group);
/// "1,024", "4 from 1,024 to 1,048"
std::string mbarriers_text(const MbarrierWaitGroup& group);

}  // namespace warpsim
