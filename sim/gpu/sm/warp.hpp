#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "gpu/sm/group_series.hpp"
#include "gpu/sm/running_launch.hpp"

namespace warpsim {

struct ResidentBlock;

enum class WarpStatus : std::uint8_t {
  Vacant,
  Scheduled,  ///< it knows the cycle from which it can issue
  AwaitsResult,
  AtBarrier,
  AtFence,
  AwaitsPrimary,  ///< the end of the launch that its own depends on
  Stuck,
  Draining,  ///< it has exited, with memory operations under way
  Retiring,  ///< it knows the cycle in which it retires
  Retired,   ///< its slot is free once the whole block has retired
};

/// The timing state of one resident warp.
struct alignas(64) Warp {
  struct Dependence {
    Cycles ready;              ///< of the operations whose end is known
    std::int32_t pending = 0;  ///< the others
    WarpState state = WarpState::Wait;
  };

  /// Keeps the warp in `state` until `cycle`. Waits that overlap count once, as the first that is named.
  void wait_until(Cycles cycle, WarpState state) {
    if (cycle <= booked_until) return;
    counters->states[state] += (cycle - booked_until).count();
    booked_until = cycle;
    if (recorder != nullptr) [[unlikely]]
      recorder->note_wait(*this, cycle, state);
  }

  void move_to(Pc next) {
    const std::ptrdiff_t distance = std::ptrdiff_t{next} - pc;
    pc = next;
    instruction += distance;
    counters += distance;
  }

  /// Finds the instruction at `pc`, and its counters in the tally that the SM uses now.
  void look_up_instruction() {
    instruction = &launch->plan[pc];
    counters = &tenancy->tally->instructions[pc];
  }

  /// An operation holds these slots until a time that is not known yet.
  void hold(std::span<const DependenceSlot> slots) {
    for (const DependenceSlot slot : slots) ++dependences[slot].pending;
  }

  /// An operation holds these slots until `at`.
  void hold_until(std::span<const DependenceSlot> slots, Cycles at, WarpState state) {
    for (const DependenceSlot slot : slots) {
      Dependence& dependence = dependences[slot];
      if (at > dependence.ready) dependence = {at, dependence.pending, state};
    }
  }

  /// Ends a `hold`.
  void release(std::span<const DependenceSlot> slots, Cycles at, WarpState state) {
    for (const DependenceSlot slot : slots) --dependences[slot].pending;
    hold_until(slots, at, state);
  }

  const TimedInstruction* instruction = nullptr;  ///< the next to issue; after the exit, that
  InstructionCounters* counters = nullptr;        ///< that instruction's
  WarpRecorder* recorder = nullptr;               ///< if one follows this warp
  /// Every cycle of the warp's life before this one has been given a state.
  Cycles booked_until;
  Pc pc = 0;
  WarpStatus status = WarpStatus::Vacant;
  std::uint8_t scheduler = 0;
  std::uint8_t position = 0;  ///< among its scheduler's warps
  std::uint8_t index_in_block = 0;
  /// The readings of its scheduler's gates when it became ready.
  Cycles route_closed_before;
  Cycles dispatch_closed_before;
  RunningLaunch* launch = nullptr;
  ResidentBlock* block = nullptr;
  std::vector<Dependence> dependences;
  Tenancy* tenancy = nullptr;

  std::uint16_t sm_slot = 0;
  bool has_used_series = false;
  int memory_operations = 0;
  /// Lines written and not yet acknowledged. They may be those of the slot's previous warp.
  int unacknowledged_writes = 0;
  Cycles memory_done;  ///< the latest end of a finished memory operation
  Cycles started;
  std::array<GroupSeries, kSeriesCount> series;
};

struct ResidentBlock {
  std::unique_ptr<BlockExecution> execution;
  RunningLaunch* launch = nullptr;
  Tenancy* tenancy = nullptr;
  std::int64_t index = 0;
  std::vector<Warp*> warps;
  int live_warps = 0;
  bool has_triggered = false;  ///< it has let dependent launches begin
};

}  // namespace warpsim
