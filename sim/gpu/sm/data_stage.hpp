#pragma once

#include "engine/throughput.hpp"
#include "gpu/sm/running_launch.hpp"

namespace warpsim {

/// The data banks that the L1 and shared memory have in common: one wavefront at a time for the whole SM.
class DataStage {
 public:
  /// Returns the cycle in which the work starts.
  Cycles reserve(SmKernelState& kernel_state, Cycles earliest, FineCycles duration) {
    kernel_state.unit_time[SmUnit::DataStage] += duration;
    bulk_free_at_ += duration;
    return server_.reserve(earliest, duration);
  }

  /// For an access through the L1, which also waits for the bulk work before it.
  Cycles reserve_after_bulk(SmKernelState& kernel_state, Cycles earliest, FineCycles duration) {
    const Cycles bulk_end = whole(bulk_free_at_);
    return std::max(reserve(kernel_state, earliest, duration), bulk_end);
  }

  /// For a wgmma's operands and the TMA's stores, which let accesses to shared memory and mbarriers go ahead. Returns
  /// the cycle in which the work ends.
  Cycles reserve_bulk(SmKernelState& kernel_state, Cycles earliest, FineCycles duration) {
    kernel_state.unit_time[SmUnit::DataStage] += duration;
    bulk_free_at_ = std::max({bulk_free_at_, fine(earliest), fine(server_.free_at())}) + duration;
    return whole(bulk_free_at_);
  }

  /// While global accesses wait for the memory system with their queue full, all others wait as long behind them.
  void set_hold_up(Cycles wait) { hold_up_ = wait; }
  [[nodiscard]] Cycles hold_up() const { return hold_up_; }

 private:
  Cycles hold_up_;
  Server server_;
  FineCycles bulk_free_at_;
};

/// How much longer than a plain access one of `time` keeps its warp waiting. One warp alone cannot use all of the
/// stage's rate.
inline Cycles replay_time(FineCycles time, FineCycles plain_time, FineCycles wavefront_time,
                          const LoadStoreConfig& config) {
  if (time <= plain_time) return {};
  const FineCycles extra = time - plain_time;
  return whole(
      std::max(extra, FineCycles(extra.count() * fine(config.replay_interval).count() / wavefront_time.count())));
}

}  // namespace warpsim
