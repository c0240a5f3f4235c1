#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "gpu/sm/running_launch.hpp"

namespace warpsim {

class ClusterNetwork;
struct Warp;

/// A thread block cluster on its SMs. While anything holds it, those advance together on one host thread.
struct ResidentCluster {
  std::vector<int> sms;                ///< by the block's rank
  std::vector<ClusterNetwork*> ports;  ///< likewise
  Cycles latest_arrival;               ///< at its barrier
  Cycles barrier_opens;                ///< after the last phase that has all its arrivals
};

struct ResidentBlock {
  std::unique_ptr<BlockExecution> execution;
  RunningLaunch* launch = nullptr;
  SmKernelState* kernel_state = nullptr;
  std::int64_t index = 0;
  std::vector<Warp*> warps;
  int live_warps = 0;
  bool has_triggered = false;                ///< it has let dependent launches begin
  std::shared_ptr<ResidentCluster> cluster;  ///< null unless it was launched in one
  int rank = 0;
};

}  // namespace warpsim
