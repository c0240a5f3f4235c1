#pragma once

#include <vector>

#include "config/gpu_config.hpp"
#include "exec/execution.hpp"

namespace warpsim {

/// The SMs of each GPC. As far as the sizes allow, they share a port of the crossbar, and so a partition of the L2.
std::vector<std::vector<int>> list_gpcs(const GpuConfig& gpu);

/// How many clusters of this many blocks the GPU holds at once. A cluster's blocks are on different SMs of one GPC.
int resident_clusters(const GpuConfig& gpu, int cluster_blocks, int blocks_per_sm);

/// The same for the blocks of any launch.
int resident_blocks(const GpuConfig& gpu, const LaunchShape& shape, int blocks_per_sm);

}  // namespace warpsim
