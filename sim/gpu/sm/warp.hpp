#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu/sm/scoreboard.hpp"

namespace warpsim {

enum class WarpStatus : std::uint8_t {
  Vacant,
  Scheduled,  ///< it knows the cycle from which it can issue
  AwaitsResult,
  AwaitsCode,  ///< from the L2
  AtBarrier,
  AtFence,
  AwaitsPrimary,  ///< the end of the launch that its own depends on
  Stuck,
  Draining,  ///< it has exited, with operations pending
  Retiring,  ///< it knows the cycle in which it retires
  Retired,   ///< its slot is free once the whole block has retired
};

/// The timing state of one resident warp.
struct alignas(64) Warp {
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

  /// Finds the instruction at `pc`, and its counters among those that the SM uses now.
  void look_up_instruction() {
    instruction = &launch->plan[pc];
    counters = &kernel_state->by_pc->instructions[pc];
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
  SmKernelState* kernel_state = nullptr;

  RunAhead ahead;
  ResidentBlock* block = nullptr;
  WarpSlot sm_slot = 0;
  bool has_fence_out = false;
  int pending_operations = 0;
  Cycles operations_done;  ///< the latest end of one that was pending
  Cycles started;
  RunningLaunch* launch = nullptr;
  Scoreboard scoreboard;
};

}  // namespace warpsim
