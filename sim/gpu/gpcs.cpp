#include "gpu/gpcs.hpp"

#include <algorithm>
#include <deque>

#include "gpu/memory/gpc_port.hpp"

namespace warpsim {

std::vector<std::vector<int>> list_gpcs(const GpuConfig& gpu) {
  const int ports = gpu.memory.crossbar.clusters;
  std::vector<std::deque<int>> sides(gpu.memory.l2.partitions);
  for (int port = 0; port < ports; ++port) {
    std::deque<int>& side = sides[memory::GpcPort::partition_of(port, gpu.memory.l2.partitions)];
    for (int sm = port; sm < gpu.sm.count; sm += ports) side.push_back(sm);
  }
  const auto fullest = [&] { return &*std::ranges::max_element(sides, {}, &std::deque<int>::size); };
  const std::vector<int>& sizes = gpu.sm.cluster.gpc_sizes;
  std::vector<std::vector<int>> gpcs;
  for (std::deque<int>* side = fullest(); !side->empty(); side = fullest()) {
    const int size = sizes[gpcs.size() % sizes.size()];
    for (std::vector<int>& gpc = gpcs.emplace_back(); std::ssize(gpc) < size && !side->empty();) {
      gpc.push_back(side->front());
      side->pop_front();
      if (side->empty()) side = fullest();
    }
  }
  return gpcs;
}

int resident_clusters(const GpuConfig& gpu, int cluster_blocks, int blocks_per_sm) {
  int clusters = 0;
  for (const std::vector<int>& gpc : list_gpcs(gpu)) {
    const auto sms = static_cast<int>(gpc.size());
    if (sms >= cluster_blocks)
      clusters += sms * std::min(blocks_per_sm, gpu.sm.cluster.max_blocks_per_sm) / cluster_blocks;
  }
  return clusters;
}

int resident_blocks(const GpuConfig& gpu, const LaunchShape& shape, int blocks_per_sm) {
  if (!shape.cluster) return blocks_per_sm * gpu.sm.count;
  return resident_clusters(gpu, shape.cluster_blocks(), blocks_per_sm) * shape.cluster_blocks();
}

}  // namespace warpsim
