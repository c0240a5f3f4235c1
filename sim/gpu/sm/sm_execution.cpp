#include "gpu/sm/sm.hpp"

// Where the timing model meets the executor. Both functions leave in `issued_` what the warp's instruction did.
namespace warpsim {
namespace {

/// Whether nothing but time stands between a warp and its next instruction.
bool can_run_ahead(const Warp& warp, const IssuedInstruction& issued) {
  const TimedInstruction& instruction = *warp.instruction;
  const bool goes_on = issued.outcome == WarpOutcome::Continues ||
                       (issued.outcome == WarpOutcome::WaitsAtBarrier && instruction.kind == InstructionKind::Barrier);
  return goes_on && !instruction.holds_warp;
}

}  // namespace

[[gnu::noinline]] void Sm::execute(Warp& warp) {
  BlockExecution& execution = *warp.block->execution;
  execution.issue(warp.index_in_block, now_, issued_);
  const int active = count_lanes(issued_.active);
  warp.counters->active_lanes += active;
  warp.counters->executed_lanes += issued_.executed == issued_.active ? active : count_bits(issued_.executed);
  if (warp.recorder != nullptr) [[unlikely]] {
    warp.recorder->note_issue(warp, now_.sm_cycle, issued_);
  } else if (may_run_ahead_ && can_run_ahead(warp, issued_)) {
    execution.run_ahead(warp.index_in_block, warp.ahead);
  }
}

/// For an instruction that has run ahead. One lane stands for those that executed it.
void Sm::recall(Warp& warp) {
  const int executed = warp.ahead.executed_lanes[warp.ahead.issued++];
  warp.counters->active_lanes += warp.ahead.active_lanes;
  warp.counters->executed_lanes += executed;
  issued_.executed = executed == 0 ? 0 : 1;
  issued_.offsets[0] = warp.instruction->constant_address;
  issued_.next_pc = warp.pc + 1;
  issued_.outcome = WarpOutcome::Continues;
  issued_.released_warps = 0;
}

}  // namespace warpsim
