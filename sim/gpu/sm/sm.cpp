#include "gpu/sm/sm.hpp"

namespace warpsim {
namespace {

/// Hosts without a bit-count instruction call a library for it, and most masks are full.
int lane_count(LaneMask lanes) { return lanes == low_bits(32) ? 32 : std::popcount(lanes); }

WarpState state_awaiting(Series series) {
  return series == kTensorSeries ? WarpState::Gmma : WarpState::LongScoreboard;
}

}  // namespace

Sm::Sm(const GlobalPath::Context& context, const PolicyRegistry& policies)
    : config_(context.config),
      index_(context.sm),
      commit_delay_(context.commit_delay),
      instruction_cache_(config_.sm.instruction_cache),
      constant_cache_(config_.sm.constant_cache),
      shared_path_(config_.sm, data_stage_, constant_cache_),
      l1_(config_.sm.l1, policies, policy_counters_, *this),
      global_path_(context, data_stage_, l1_) {
  const SmConfig& sm = config_.sm;
  for (int index = 0; index < sm.schedulers; ++index) {
    if (index == 0 || !sm.pooled_pipes) pipes_.push_back(std::make_unique<Pipes>(sm));
    auto policy = policies.create<WarpScheduler>(sm.scheduler, {SubCore::capacity(sm)}, "scheduler", policy_counters_);
    sub_cores_.push_back(std::make_unique<SubCore>(sm, index, *pipes_.back(), std::move(policy)));
  }
}

Cycles Sm::next_event() const {
  Cycles next = std::min(next_news_, global_path_.next_reply());
  for (const std::unique_ptr<SubCore>& sub_core : sub_cores_) next = std::min(next, sub_core->next_event());
  return next;
}

// The life of an arithmetic instruction is one function, with no calls but those to the executor and the policy.
[[gnu::flatten]] void Sm::run(Picoseconds window_start, Cycles end, std::vector<BlockEvent>& finished_blocks) {
  now_.time = window_start;
  global_path_.notice_replies();
  for (Cycles now = next_event(); now < end; now = next_event()) {
    now_.sm_cycle = now;
    if (recorded_warps_ > 0) [[unlikely]]
      record_ready_warps(now);
    if (global_path_.next_reply() <= now) {
      global_path_.receive(now);
      resume_progressed_warps();
    }
    if (next_news_ <= now) take_news();
    // Schedulers that compete for the same pipes take turns to go first.
    const std::size_t count = sub_cores_.size();
    std::size_t index = config_.sm.pooled_pipes ? static_cast<std::size_t>(now.count() / 3) % count : 0;
    for (std::size_t turn = 0; turn < count; ++turn) {
      if (sub_cores_[index]->next_event() <= now) step(*sub_cores_[index], finished_blocks);
      if (++index == count) index = 0;
    }
  }
}

void Sm::step(SubCore& sub_core, std::vector<BlockEvent>& finished_blocks) {
  const Cycles now = now_.sm_cycle;
  for (const int position : SetBits(sub_core.wake(now))) retire(sub_core.warp(position), finished_blocks);
  if (Warp* warp = sub_core.select(now)) issue(*warp, sub_core);
  sub_core.sleep(now);
}

void Sm::issue(Warp& warp, SubCore& sub_core) {
  const TimedInstruction& instruction = *warp.instruction;
  warp.block->execution->issue(warp.index_in_block, now_, issued_);
  if (warp.recorder != nullptr) [[unlikely]]
    warp.recorder->note_issue(warp, now_.sm_cycle, issued_);
  const int active = lane_count(issued_.active);
  warp.counters->active_lanes += active;
  warp.counters->executed_lanes += issued_.executed == issued_.active ? active : lane_count(issued_.executed);

  start_operation(warp, sub_core);
  if (instruction.closes_group) warp.series[instruction.joins].close_group();
  advance(warp, instruction);

  if (instruction.kind == InstructionKind::Barrier || issued_.released_warps != 0) {
    const ControlConfig& control = config_.sm.control;
    const Cycles arrival = barrier_unit_.reserve(now_.sm_cycle, fine(control.barrier_arrival_interval));
    const bool by_exit = instruction.kind != InstructionKind::Barrier;
    release_barrier(*warp.block,
                    arrival + (by_exit ? std::max(Cycles(1), control.barrier_latency) : instruction.latency));
  }
}

void Sm::start_operation(Warp& warp, SubCore& sub_core) {
  const TimedInstruction& instruction = *warp.instruction;
  const Cycles now = now_.sm_cycle;
  switch (instruction.kind) {
    case InstructionKind::Arithmetic:
    case InstructionKind::Tensor:
      sub_core.read_operands(warp, now);
      finish_operation(warp, start_in_pipe(warp, sub_core));
      return;
    case InstructionKind::WarpGroupTensor: {
      OperationTimes times = start_in_pipe(warp, sub_core);
      const Cycles fed = shared_path_.feed_tensor_core(warp, instruction.usage->tensor_shared_bytes, now);
      times.done = std::max(times.done, fed + config_.sm.tensor.warp_group_latency);
      finish_operation(warp, times);
      return;
    }
    case InstructionKind::Memory:
      start_memory_access(warp, sub_core);
      return;
    case InstructionKind::ConstantLoad:
      finish_operation(warp, shared_path_.load_constant(warp, issued_, sub_core.shared_queue(), now));
      return;
    case InstructionKind::Shuffle:
      finish_operation(warp, shared_path_.shuffle(warp, sub_core.shared_queue(), now));
      return;
    case InstructionKind::LaneReduction:
      finish_operation(warp, shared_path_.reduce(warp, issued_, sub_core.shared_queue(), now));
      return;
    case InstructionKind::InvalidateL1:
      l1_.invalidate();
      [[fallthrough]];
    default:
      finish_operation(warp, {now + Cycles(1), now + instruction.latency});
  }
}

[[gnu::noinline]] void Sm::start_memory_access(Warp& warp, SubCore& sub_core) {
  const Cycles now = now_.sm_cycle;
  if (warp.instruction->route == Route::SharedQueue) {
    finish_operation(warp, shared_path_.access(warp, issued_, sub_core.shared_queue(), now));
    return;
  }
  global_path_.issue(warp, issued_, sub_core, shared_path_.count_wavefronts(warp, issued_), now);
  // Only this warp's operation can have moved, and the warp is about to be scheduled anyway.
  global_path_.progressed_warps().clear();
}

OperationTimes Sm::start_in_pipe(Warp& warp, SubCore& sub_core) {
  const TimedInstruction& instruction = *warp.instruction;
  const Pipes::Start start = sub_core.pipes().issue(instruction, now_.sm_cycle);
  warp.tenancy->pipe_time[start.pipe] += instruction.pipe_time;
  return {start.cycle + whole(instruction.pipe_time), start.cycle + instruction.latency};
}

void Sm::finish_operation(Warp& warp, const OperationTimes& times) {
  const TimedInstruction& instruction = *warp.instruction;
  warp.hold_until(instruction.results, times.done, instruction.result_state);
  warp.hold_until(instruction.sources, times.operands_read, instruction.result_state);
  if (instruction.joins != kNoSeries) {
    GroupSeries& series = warp.series[instruction.joins];
    series.complete(series.join(), times.done);
  }
}

/// Moves the warp past the instruction that it has just issued.
void Sm::advance(Warp& warp, const TimedInstruction& issued) {
  const Cycles now = now_.sm_cycle;
  const Pc from = warp.pc;
  if (issued_.outcome == WarpOutcome::Continues || issued_.outcome == WarpOutcome::WaitsAtBarrier) {
    warp.move_to(issued_.next_pc);
  }
  warp.wait_until(now + issued.stall, WarpState::Wait);
  if (issued.kind == InstructionKind::Branch) {
    warp.wait_until(warp.booked_until + resolving_time(issued, from), WarpState::BranchResolving);
  } else if (issued.kind == InstructionKind::Sleep && issued_.executed != 0) {
    warp.wait_until(now + Clock(warp.launch->statistics.sm_clock).cycle_at(issued_.sleep), WarpState::Sleeping);
  }

  switch (issued_.outcome) {
    case WarpOutcome::Continues:
      if (issued.kind == InstructionKind::Fence && issued_.executed != 0) {
        const Cycles device_wide = std::max(config_.sm.load_store.device_fence_latency, commit_delay_);
        warp.wait_until(now + (issued.usage->device_scope ? device_wide : config_.sm.load_store.block_fence_latency),
                        WarpState::Membar);
        if (issued.usage->device_scope && warp.unacknowledged_writes > 0) {
          warp.status = WarpStatus::AtFence;
          sub_cores_[warp.scheduler]->note_memory_wait(warp);
          return;
        }
      }
      if (issued.grid_control != GridControl::None && issued_.executed != 0) [[unlikely]] {
        control_grid(warp, issued.grid_control);
        return;
      }
      fetch(warp, warp.pc / InstructionCache::kLineInstructions != from / InstructionCache::kLineInstructions);
      schedule(warp);
      return;
    case WarpOutcome::WaitsAtBarrier:
      warp.status = WarpStatus::AtBarrier;
      sub_cores_[warp.scheduler]->note_barrier_wait(warp);
      return;
    case WarpOutcome::Stuck:
      warp.status = WarpStatus::Stuck;
      return;
    case WarpOutcome::Exited:
      warp.status = WarpStatus::Draining;
      sub_cores_[warp.scheduler]->note_memory_wait(warp);
      resume(warp);
      return;
  }
}

/// Falling through a branch costs nothing.
Cycles Sm::resolving_time(const TimedInstruction& branch, Pc from) const {
  const bool splits = issued_.executed != 0 && issued_.executed != issued_.active;
  if (splits) return branch.latency + config_.sm.control.divergence_latency;
  const bool falls_through = issued_.outcome == WarpOutcome::Continues && issued_.next_pc == from + 1;
  return falls_through ? Cycles(0) : branch.latency;
}

/// The next instruction, and a constant that it names, are asked for as soon as the warp knows where it goes.
void Sm::fetch(Warp& warp, bool new_line) {
  const Cycles now = now_.sm_cycle;
  if (new_line) warp.wait_until(instruction_cache_.fetch(warp.tenancy->code, warp.pc, now), WarpState::NoInstruction);
  if (warp.instruction->has_constant) {
    const Cycles at_hand =
        constant_cache_.read(warp.tenancy->constants, warp.instruction->constant_address, warp.booked_until);
    warp.wait_until(at_hand, WarpState::ImcMiss);
  }
}

/// Sets the warp's alarm for when its next instruction's inputs are ready, or leaves it to be woken by one of them.
void Sm::schedule(Warp& warp) {
  SubCore& sub_core = *sub_cores_[warp.scheduler];
  const TimedInstruction& next = *warp.instruction;
  bool known = true;
  for (const DependenceSlot slot : next.awaits) known = known && warp.dependences[slot].pending == 0;
  if (!known || (next.awaited_series != 0 && !await_series(warp))) {
    warp.status = WarpStatus::AwaitsResult;
    sub_core.note_memory_wait(warp);
    return;
  }
  for (const DependenceSlot slot : next.awaits)
    warp.wait_until(warp.dependences[slot].ready, warp.dependences[slot].state);
  warp.status = WarpStatus::Scheduled;
  sub_core.set_alarm(warp, now_.sm_cycle);
}

/// False while the end of a group that the next instruction waits for is not known.
bool Sm::await_series(Warp& warp) {
  for (const int series : SetBits(warp.instruction->awaited_series)) {
    const std::optional<Cycles> done = warp.series[series].done_except(warp.instruction->groups_allowed);
    if (!done) return false;
    warp.wait_until(*done, state_awaiting(static_cast<Series>(series)));
  }
  return true;
}

[[gnu::noinline]] void Sm::release_barrier(ResidentBlock& block, Cycles at) {
  for (const int index : SetBits(issued_.released_warps)) {
    Warp& warp = *block.warps[index];
    if (warp.status != WarpStatus::AtBarrier) continue;
    warp.wait_until(at, WarpState::Barrier);
    block.execution->warm_registers(index);
    fetch(warp, true);
    schedule(warp);
  }
}

void Sm::resume_progressed_warps() {
  for (Warp* warp : global_path_.progressed_warps()) resume(*warp);
  global_path_.progressed_warps().clear();
}

/// Something that the warp may have been waiting for has happened.
[[gnu::noinline]] void Sm::resume(Warp& warp) {
  const Cycles now = now_.sm_cycle;
  if (warp.status == WarpStatus::AwaitsResult) {
    warp.wait_until(now, WarpState::LongScoreboard);
    schedule(warp);
    if (warp.status == WarpStatus::Scheduled) warp.block->execution->warm_registers(warp.index_in_block);
  } else if (warp.status == WarpStatus::AtFence && warp.unacknowledged_writes == 0) {
    warp.wait_until(now, WarpState::Membar);
    fetch(warp, true);
    schedule(warp);
  } else if (warp.status == WarpStatus::Draining && warp.memory_operations == 0) {
    warp.wait_until(std::max({now, warp.booked_until, warp.memory_done}) + config_.sm.control.exit_latency,
                    WarpState::Drain);
    warp.status = WarpStatus::Retiring;
    sub_cores_[warp.scheduler]->set_alarm(warp, now);
  }
}

void Sm::on_l1_read(const CacheAccess& access, bool hit) {
  const int schedulers = config_.sm.schedulers;
  sub_cores_[access.warp % schedulers]->policy().on_l1_read(access.warp / schedulers, access, hit);
}

void Sm::on_l1_evict(const CacheAccess& inserted_by, bool reused) {
  const int schedulers = config_.sm.schedulers;
  sub_cores_[inserted_by.warp % schedulers]->policy().on_l1_evict(inserted_by.warp / schedulers, inserted_by, reused);
}

}  // namespace warpsim
