#include <utility>

#include "gpu/sm/sm.hpp"

namespace warpsim {

/// For an ACQBULK that the warp has just issued.
bool Sm::is_held_by_primary(Warp& warp) {
  const std::optional<Cycles> visible_at = warp.launch->primary_visible_at;
  if (!visible_at) return false;
  if (*visible_at <= now_.sm_cycle) {
    acquire_primary(*warp.kernel_state);
    return false;
  }
  warp.status = WarpStatus::AwaitsPrimary;
  sub_cores_[warp.scheduler].note_memory_wait(warp);
  expect_release(*visible_at);
  return true;
}

/// One warp speaks for its block.
void Sm::trigger_dependents(ResidentBlock& block) const {
  if (std::exchange(block.has_triggered, true)) return;
  ++block.kernel_state->blocks_triggered;
  block.kernel_state->last_trigger = now_.sm_cycle;
}

/// What the L1 read while the primary ran may be stale.
void Sm::acquire_primary(SmKernelState& state) {
  if (!std::exchange(state.has_seen_primary_end, true)) l1_.invalidate();
}

void Sm::release_waiting_warps() {
  next_release_ = Cycles::never();
  for (const ResidentBlock& block : blocks_) {
    const Cycles visible_at = block.launch->primary_visible_at.value_or(Cycles::never());
    if (visible_at > now_.sm_cycle) {
      next_release_ = std::min(next_release_, visible_at);
      continue;
    }
    for (Warp* warp : block.warps) {
      if (warp->status != WarpStatus::AwaitsPrimary) continue;
      acquire_primary(*block.kernel_state);
      warp->wait_until(now_.sm_cycle, WarpState::Sleeping);
      fetch_and_schedule(*warp);
    }
  }
}

}  // namespace warpsim
