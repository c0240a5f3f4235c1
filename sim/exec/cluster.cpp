#include "exec/cluster.hpp"

#include <fmt/format.h>

#include "support/arithmetic.hpp"

namespace warpsim::exec {

Cluster::Cluster(const Launch& launch)
    : launch_(launch),
      blocks_(launch.shape().cluster_blocks(), {std::vector<std::byte>(launch.driver().shared_bytes()), {}}) {}

void Cluster::start() {
  const int warps = ceil_div(static_cast<int>(launch_.shape().block.volume()), launch_.program().lanes);
  live_warps_ = warps * size();
  arrived_warps_ = 0;
  phase_ = 0;
  for (Member& block : blocks_) block.exited_at.reset();
  if (launch_.request().checked && !shared(0).empty()) {
    checker_ = std::make_unique<RaceChecker>(size(), warps, launch_.driver());
  }
}

bool Cluster::arrive() {
  ++arrived_warps_;
  return open_if_complete();
}

bool Cluster::exit(bool has_arrived) {
  --live_warps_;
  if (has_arrived) --arrived_warps_;
  return arrived_warps_ > 0 && open_if_complete();
}

bool Cluster::open_if_complete() {
  if (arrived_warps_ < live_warps_) return false;
  arrived_warps_ = 0;
  ++phase_;
  if (checker_) checker_->open_cluster_barrier();
  return true;
}

std::string Cluster::describe_barrier() const {
  return fmt::format("its cluster's barrier, where {} of {} warps have arrived", arrived_warps_, live_warps_);
}

}  // namespace warpsim::exec
