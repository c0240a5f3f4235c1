#include "gpu/gpcs.hpp"

#include <algorithm>
#include <numeric>

namespace warpsim {

std::vector<std::vector<int>> list_gpcs(const GpuConfig& gpu) {
  std::vector<int> sms(gpu.sm.count);
  std::iota(sms.begin(), sms.end(), 0);
  std::ranges::stable_sort(sms, {}, [&](int sm) { return sm % gpu.memory.crossbar.clusters; });
  const std::vector<int>& sizes = gpu.sm.cluster.gpc_sizes;
  std::vector<std::vector<int>> gpcs;
  for (auto first = sms.begin(); first != sms.end();) {
    const auto end = first + std::min<std::ptrdiff_t>(sizes[gpcs.size() % sizes.size()], sms.end() - first);
    std::ranges::sort(gpcs.emplace_back(first, end));
    first = end;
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
