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
  [[nodiscard]] Cycles resolving_time(const TimedInstruction& branch, Pc pc, const IssuedInstruction& effect) const {
    const bool diverges = effect.executed != 0 && effect.executed != effect.active;
    if (diverges) return branch.latency + sm_.control.divergence_latency;
    const bool falls_through = effect.outcome == WarpOutcome::Continues && effect.next_pc == pc + 1;
    return falls_through ? Cycles(0) : branch.latency;
  }

  /// When the warps go on that this arrival at a barrier, or this exit, releases.
  Cycles arrive_at_barrier(const TimedInstruction& instruction, Cycles now) {
    const Cycles arrival = barrier_unit_.reserve(now, fine(sm_.control.barrier_arrival_interval));
    const bool by_exit = instruction.kind != InstructionKind::Barrier;
    return arrival + (by_exit ? std::max(Cycles(1), sm_.control.barrier_latency) : instruction.latency);
  }

  /// The earliest end of a fence. A device-wide one also waits for its warp's writes.
  Cycles fence(const Usage& usage, Cycles now) const {
    const LoadStoreConfig& config = sm_.load_store;
    return now +
           (usage.device_scope ? std::max(config.device_fence_latency, commit_delay_) : config.block_fence_latency);
  }

 private:
  const SmConfig& sm_;
  Cycles commit_delay_;
  Server barrier_unit_;
  Gate open_;
};

}  // namespace warpsim
