#include <utility>

#include "gpu/sm/sm.hpp"

namespace warpsim {

/// Goes on from a PREEXIT or an ACQBULK that the warp has just issued.
[[gnu::noinline]] void Sm::control_grid(Warp& warp, GridControl control) {
  const std::optional<Cycles> visible_at = warp.launch->primary_visible_at;
  if (control == GridControl::LaunchDependents) {
    trigger_dependents(*warp.block);
  } else if (visible_at && *visible_at > now_.sm_cycle) {
    warp.status = WarpStatus::AwaitsPrimary;
    sub_cores_[warp.scheduler]->note_memory_wait(warp);
    expect_release(*visible_at);
    return;
  } else if (visible_at) {
    acquire_primary(*warp.tenancy);
  }
  fetch(warp, true);
  schedule(warp);
}

/// One warp speaks for its block.
void Sm::trigger_dependents(ResidentBlock& block) const {
  if (std::exchange(block.has_triggered, true)) return;
  ++block.tenancy->blocks_triggered;
  block.tenancy->last_trigger = now_.sm_cycle;
}

/// What the L1 read while the primary ran may be stale.
void Sm::acquire_primary(Tenancy& tenancy) {
  if (!std::exchange(tenancy.has_seen_primary_end, true)) l1_.invalidate();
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
      acquire_primary(*block.tenancy);
      warp->wait_until(now_.sm_cycle, WarpState::Sleeping);
      fetch(*warp, true);
      schedule(*warp);
    }
  }
}

}  // namespace warpsim
