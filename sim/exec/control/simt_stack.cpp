#include "exec/control/simt_stack.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "exec/block.hpp"

namespace warpsim::exec {

void SimtStack::reset(LaneMask threads) {
  alive_ = threads;
  parked_.clear();
  members_.fill(0);
  collective_returns_.clear();
}

template <class Condition>
LaneMask SimtStack::lanes_where(Condition condition) const {
  LaneMask lanes = 0;
  for (const Path& path : parked_) lanes |= condition(path) ? path.lanes : 0;
  return lanes;
}

void SimtStack::converge(Warp& warp, int barrier) {
  LaneMask& joined = members_[barrier];
  if ((joined & warp.executed) == 0) return;
  if ((joined & alive_ & ~warp.executed) == 0) {
    joined = 0;
    return;
  }
  park(warp, {warp.executed, warp.next_pc, State::AtConvergence, barrier});
  settle(warp);
}

void SimtStack::leave(Warp& warp, int barrier, LaneMask lanes) {
  members_[barrier] &= ~lanes;
  settle(warp);
}

void SimtStack::await_group(Warp& warp, LaneMask lanes, LaneMask group, std::optional<Pc> after_collective) {
  park(warp, {lanes, warp.next_pc, State::AtGroup, 0, group | lanes, after_collective});
}

void SimtStack::end_collective(Warp& warp) {
  const LaneMask leaving = warp.active;
  for (const Path& path : collective_returns_) branch(warp, path.lanes & leaving, path.pc);
  std::erase_if(collective_returns_, [&](const Path& path) { return (path.lanes & leaving) != 0; });
}

void SimtStack::await_block_barrier(Warp& warp) {
  if (parked_.empty()) return warp.block->arrive_at_barrier(warp);
  park(warp, {warp.active, warp.next_pc, State::AtBlockBarrier});
  settle(warp);
}

void SimtStack::yield(Warp& warp) {
  if (parked_.empty()) return;
  park(warp, {warp.active, warp.next_pc, State::Yielded});
  settle(warp);
}

void SimtStack::exit(Warp& warp, LaneMask lanes) {
  alive_ &= ~lanes;
  warp.active &= ~lanes;
  if (alive_ == 0) return warp.block->exit(warp);
  settle(warp);
}

void SimtStack::wake(LaneMask lanes) {
  const auto is_woken = [lanes](const Path& path) { return (path.lanes & lanes) != 0; };
  for (std::size_t waiting = parked_.size(), i = 0; i < waiting;) {
    if (!is_woken(parked_[i])) {
      ++i;
      continue;
    }
    const Path woken{parked_[i].lanes, parked_[i].pc};
    parked_.erase(parked_.begin() + static_cast<std::ptrdiff_t>(i));
    --waiting;
    const auto twin =
        std::ranges::find(parked_.begin() + static_cast<std::ptrdiff_t>(waiting), parked_.end(), woken.pc, &Path::pc);
    if (twin == parked_.end()) {
      parked_.push_back(woken);
    } else {
      twin->lanes |= woken.lanes;
    }
  }
}

bool SimtStack::open_convergence_barrier() {
  const LaneMask yielded = lanes_where([](const Path& path) { return path.state == State::Yielded; });
  for (const Path& path : parked_) {
    if (path.state != State::AtConvergence) continue;
    LaneMask& joined = members_[path.barrier];
    // A recursive call has put away the members that these lanes wait with.
    if ((path.lanes & joined) == 0) continue;
    const LaneMask arrived = joined & lanes_where([&](const Path& other) {
                               return other.state == State::AtConvergence && other.barrier == path.barrier;
                             });
    if ((joined & alive_ & ~arrived & ~yielded) != 0) continue;
    joined &= yielded;
    wake(arrived);
    return true;
  }
  return false;
}

bool SimtStack::release_group() {
  for (const Path& path : parked_) {
    if (path.state != State::AtGroup) continue;
    const LaneMask arrived = lanes_where(
        [&](const Path& other) { return other.state == State::AtGroup && ((other.group ^ path.group) & alive_) == 0; });
    if ((path.group & alive_ & ~arrived) != 0) continue;
    if (path.after_collective) begin_collective(arrived);
    wake(arrived);
    return true;
  }
  return false;
}

void SimtStack::begin_collective(LaneMask lanes) {
  const Path* leader = nullptr;
  for (Path& path : parked_) {
    if ((path.lanes & lanes) == 0 || !path.after_collective) continue;
    if (leader == nullptr) leader = &path;
    path.pc = leader->pc;
    const auto twin = std::ranges::find_if(collective_returns_, [&](const Path& other) {
      return other.pc == path.after_collective && (other.lanes & lanes) != 0;
    });
    if (twin == collective_returns_.end()) {
      collective_returns_.push_back({path.lanes, *path.after_collective});
    } else {
      twin->lanes |= path.lanes;
    }
  }
}

/// The newest ready path is the most deeply nested; yielded ones take turns.
bool SimtStack::resume(Warp& warp) {
  const auto newest = std::ranges::find(parked_.rbegin(), parked_.rend(), State::Ready, &Path::state);
  const auto next =
      newest != parked_.rend() ? std::prev(newest.base()) : std::ranges::find(parked_, State::Yielded, &Path::state);
  if (next == parked_.end()) return false;
  warp.active = next->lanes;
  warp.next_pc = next->pc;
  const bool had_yielded = next->state == State::Yielded;
  parked_.erase(next);
  if (!had_yielded) return true;
  // Lanes that have yielded at one place go on together, which is how a loop that was entered in parts joins up.
  const auto is_twin = [&](const Path& path) { return path.state == State::Yielded && path.pc == warp.next_pc; };
  warp.active |= lanes_where(is_twin);
  std::erase_if(parked_, is_twin);
  return true;
}

void SimtStack::choose(Warp& warp) {
  if (resume(warp)) return;
  // Converging is only for speed: it gives way when the missing lanes wait for these.
  const auto converging = std::ranges::find(parked_.rbegin(), parked_.rend(), State::AtConvergence, &Path::state);
  if (converging != parked_.rend()) {
    const Path path = *converging;
    const LaneMask lanes =
        lanes_where([&](const Path& other) { return other.state == State::AtConvergence && other.pc == path.pc; });
    members_[path.barrier] &= ~lanes;
    wake(lanes);
    resume(warp);
  } else if (lanes_where([](const Path& path) { return path.state == State::AtBlockBarrier; }) == alive_) {
    wake(alive_);
    resume(warp);
    warp.block->arrive_at_barrier(warp);
  } else {
    warp.next_pc = warp.pc;
    warp.issued->outcome = WarpOutcome::Stuck;
  }
}

void SimtStack::settle(Warp& warp) {
  while (open_convergence_barrier() || release_group()) {
  }
  if (warp.active == 0) choose(warp);
}

std::string SimtStack::describe_wait() const {
  const auto waiting = std::ranges::find(parked_, State::AtGroup, &Path::state);
  if (waiting == parked_.end()) return "its own lanes";
  return fmt::format("lanes {:#010x} to meet, where only lanes {:#010x} have arrived", waiting->group & alive_,
                     lanes_where([&](const Path& path) { return path.group == waiting->group; }));
}

}  // namespace warpsim::exec
