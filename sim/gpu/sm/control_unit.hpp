#pragma once

#include "engine/throughput.hpp"
#include "gpu/sm/unit.hpp"

namespace warpsim {

/// Times what only steers a warp: branches, a block's barriers and fences, and what takes an issue slot alone.
class ControlUnit : public FixedTimeUnit {
 public:
  /// Within `commit_delay` of its issue, an access has been committed.
  ControlUnit(const SmConfig& sm, Cycles commit_delay) : sm_(sm), commit_delay_(commit_delay) {}

  [[nodiscard]] Entrance entrance() const { return {&open_}; }

  static OperationTimes issue(const Issue& issue) {
    return {issue.now + Cycles(1), issue.now + issue.instruction().latency};
  }

  /// What a branch at `pc` adds before the warp's next instruction. Falling through costs nothing.
  static Cycles resolving_time(const TimedInstruction& branch, Pc pc, const IssuedInstruction& effect) {
    const bool diverges = effect.executed != 0 && effect.executed != effect.active;
    if (diverges) return branch.latency + branch.split_time;
    const bool falls_through = effect.outcome == WarpOutcome::Continues && effect.next_pc == pc + 1;
    return branch.rejoin_time + (falls_through ? Cycles(0) : branch.latency);
  }

  /// When the warps go on that this arrival at a barrier, or this exit, releases.
  Cycles arrive_at_barrier(const TimedInstruction& instruction, Cycles now) {
    const Cycles arrival = barrier_unit_.reserve(now, fine(sm_.control.barrier_arrival_interval));
    const bool by_exit = instruction.kind != InstructionKind::Barrier;
    return arrival + (by_exit ? std::max(Cycles(1), sm_.control.barrier_latency) : instruction.latency);
  }

  /// The earliest end of a fence. A device-wide one also waits for its warp's writes.
  Cycles fence(const Usage& usage, Cycles now) {
    const LoadStoreConfig& config = sm_.load_store;
    if (!usage.device_scope) return now + config.block_fence_latency;
    const Cycles latency = std::max(config.device_fence_latency, commit_delay_);
    return now + latency + (config.device_fence_round > Cycles(0) ? wait_for_fence_round(now) : Cycles(0));
  }

 private:
  /// A round gathers fences for a while, and starts once the one before has ended. Returns what that adds.
  Cycles wait_for_fence_round(Cycles now) {
    const LoadStoreConfig& config = sm_.load_store;
    const Cycles gathering = config.global_interval * (config.fences_per_round - 1);
    const Cycles arrival = fence_queue_.reserve(now, fine(config.global_interval));
    if (arrival > fence_round_start_) {
      fence_round_start_ = std::max(arrival + gathering, fence_round_start_ + config.device_fence_round);
    }
    return std::max(Cycles(0), fence_round_start_ - gathering - now);
  }

  const SmConfig& sm_;
  Cycles commit_delay_;
  Server barrier_unit_;
  Server fence_queue_;
  Cycles fence_round_start_ = Cycles(0) - Cycles::never();  ///< of the latest
  Gate open_;
};

}  // namespace warpsim
