#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <utility>

#include "gpu/sm/sm.hpp"

namespace warpsim {
namespace {

WarpState state_of_unfinished(const Warp& warp) {
  switch (warp.status) {
    case WarpStatus::AwaitsResult:
      return WarpState::LongScoreboard;
    case WarpStatus::AtBarrier:
    case WarpStatus::Stuck:
      return WarpState::Barrier;
    case WarpStatus::AtFence:
      return WarpState::Membar;
    case WarpStatus::AwaitsPrimary:
      return WarpState::Sleeping;
    case WarpStatus::Scheduled:
      return WarpState::NotSelected;
    default:
      return WarpState::Drain;
  }
}

std::string place_of(const Program& program, Pc pc) {
  const Instruction& instruction = program.instructions[pc];
  if (instruction.source.file < 0) return fmt::format("before `{}`", instruction.text);
  return fmt::format("before {}:{}", program.files[instruction.source.file].path, instruction.source.line);
}

}  // namespace

[[gnu::noinline]] void Sm::take_news() {
  for (; !arrivals_.empty() && arrivals_.front().cycle <= now_.sm_cycle; arrivals_.pop_front())
    start_block(arrivals_.front());
  if (next_release_ <= now_.sm_cycle) release_waiting_warps();
  next_news_ = std::min(next_release_, arrivals_.empty() ? Cycles::never() : arrivals_.front().cycle);
}

/// Before a launch's first block here.
Tenancy& Sm::move_in(RunningLaunch& launch) {
  Tenancy& tenancy = launch.tenancy_on(index_);
  tenancy.code =
      launch.starts_cold ? instruction_cache_.open_cold(launch.plan) : instruction_cache_.open(launch.shared_plan);
  tenancy.constants = constant_cache_.open(!launch.starts_cold);
  // The L1 is not coherent, so a launch finds it empty, unless it joins another.
  if (blocks_.empty()) l1_.invalidate();
  return tenancy;
}

void Sm::start_block(const BlockEvent& arrival) {
  RunningLaunch& launch = *arrival.launch;
  const Occupancy& occupancy = launch.statistics.occupancy;
  Tenancy& tenancy = launch.has_used(index_) ? launch.tenancy_on(index_) : move_in(launch);
  tenancy.tally = &launch.tally_of(thread_);
  if (std::exchange(carve_out_, arrival.carve_out) != arrival.carve_out && !config_.memory.flat) {
    l1_.configure(arrival.carve_out);
  }
  if (tenancy.resident_blocks++ == 0) tenancy.active_since = now_.sm_cycle;

  std::unique_ptr<BlockExecution> spent;
  if (!tenancy.spent_blocks.empty()) {
    spent = std::move(tenancy.spent_blocks.back());
    tenancy.spent_blocks.pop_back();
  }
  ResidentBlock& block = blocks_.emplace_back();
  block.launch = &launch;
  block.tenancy = &tenancy;
  block.index = arrival.block;
  block.execution = launch.is_cut_short() ? launch.ending_of(arrival.block)
                                          : launch.kernel.start_block(arrival.block, index_, std::move(spent));
  block.live_warps = occupancy.warps_per_block;
  block.warps.reserve(occupancy.warps_per_block);
  for (int index = 0; index < occupancy.warps_per_block; ++index) start_warp(block, index, tenancy);
}

void Sm::start_warp(ResidentBlock& block, int index, Tenancy& tenancy) {
  // Round the schedulers, passing over those that hold more warps than another.
  const int schedulers = config_.sm.schedulers;
  int chosen = next_sub_core_;
  for (int step = 1, other = chosen; step < schedulers; ++step) {
    if (++other == schedulers) other = 0;
    if (sub_cores_[other]->occupied_slots() < sub_cores_[chosen]->occupied_slots()) chosen = other;
  }
  next_sub_core_ = chosen + 1 == schedulers ? 0 : chosen + 1;

  Warp& warp = sub_cores_[chosen]->admit({.arrival = warps_started_++, .block = block.index, .index_in_block = index});
  block.warps.push_back(&warp);
  warp.block = &block;
  warp.launch = block.launch;
  warp.tenancy = &tenancy;

  warp.index_in_block = static_cast<std::uint8_t>(index);
  warp.dependences.assign(block.launch->plan.dependence_slots(), {});
  if (std::exchange(warp.has_used_series, block.launch->plan.uses_series())) {
    for (GroupSeries& series : warp.series) series.reset();
  }
  warp.started = warp.booked_until = warp_starter_.reserve(now_.sm_cycle, fine(config_.launch.warp_start_interval));
  WarpRecorder* const recorder = recorder_of(*block.launch);
  warp.recorder = recorder != nullptr && recorder->follow(warp) ? recorder : nullptr;
  if (warp.recorder != nullptr) ++recorded_warps_;
  warp.pc = block.execution->first_pc(index);
  warp.look_up_instruction();
  fetch(warp, true);
  schedule(warp);
}

WarpRecorder* Sm::recorder_of(const RunningLaunch& launch) const {
  return launch.recorder != nullptr && launch.recorder->watches(index_) ? launch.recorder : nullptr;
}

[[gnu::noinline]] void Sm::record_ready_warps(Cycles now) const {
  for (const std::unique_ptr<SubCore>& sub_core : sub_cores_) sub_core->record_ready_warps(now);
}

[[gnu::noinline]] void Sm::retire(Warp& warp, std::vector<BlockEvent>& finished_blocks) {
  sub_cores_[warp.scheduler]->retire(warp);
  if (warp.recorder != nullptr) --recorded_warps_;
  warp.tenancy->counters.warp_cycles += now_.sm_cycle - warp.started;
  if (--warp.block->live_warps == 0) finish_block(*warp.block, finished_blocks);
}

void Sm::finish_block(ResidentBlock& block, std::vector<BlockEvent>& finished_blocks) {
  const Cycles now = now_.sm_cycle;
  RunningLaunch& launch = *block.launch;
  Tenancy& tenancy = *block.tenancy;
  for (Warp* warp : block.warps) sub_cores_[warp->scheduler]->vacate(*warp);
  if (--tenancy.resident_blocks == 0) tenancy.counters.sm_active_cycles += now - tenancy.active_since;
  if (WarpRecorder* const recorder = recorder_of(launch)) recorder->note_retirement(now);
  tenancy.spent_blocks.push_back(std::move(block.execution));
  tenancy.last_block_end = now;
  trigger_dependents(block);
  finished_blocks.push_back({now, index_, &launch, block.index});
  blocks_.remove_if([&block](const ResidentBlock& other) { return &other == &block; });
}

void Sm::move_to_thread(int thread) {
  if (std::exchange(thread_, thread) == thread) return;
  for (ResidentBlock& block : blocks_) {
    block.tenancy->tally = &block.launch->tally_of(thread);
    for (Warp* warp : block.warps) warp->look_up_instruction();
  }
}

void Sm::cut_short(const RunningLaunch& launch) {
  for (ResidentBlock& block : blocks_) {
    if (block.launch == &launch) block.execution = launch.ending_of(block.index);
  }
}

void Sm::abandon(Cycles now) {
  move_to_thread(0);
  record_ready_warps(now);
  for (ResidentBlock& block : blocks_) {
    Tenancy& tenancy = *block.tenancy;
    SmCounters& statistics = tenancy.counters;
    for (Warp* warp : block.warps) {
      if (warp->status == WarpStatus::Retired) continue;
      warp->wait_until(now, state_of_unfinished(*warp));
      // Waits are booked ahead: take back the part that never came.
      std::int64_t unspent = (warp->booked_until - std::max(now, warp->started)).count();
      for (const WarpState state : all_values<WarpState>()) {
        if (state == WarpState::Selected) continue;
        const std::int64_t taken = std::min(unspent, warp->counters->states[state]);
        warp->counters->states[state] -= taken;
        unspent -= taken;
      }
      statistics.warp_cycles += std::max(now, warp->started) - warp->started + Cycles(unspent);
    }
    if (--tenancy.resident_blocks == 0) statistics.sm_active_cycles += now - tenancy.active_since;
  }
  blocks_.clear();
}

void Sm::count_warps(const RunningLaunch& launch, ActivitySample& sample) const {
  for (const ResidentBlock& block : blocks_) {
    if (block.launch != &launch) continue;
    sample.resident_warps += block.live_warps;
    for (const Warp* warp : block.warps) {
      const WarpStatus status = warp->status;
      if (status == WarpStatus::AtBarrier) ++sample.warps_at_barrier;
      if (status == WarpStatus::AwaitsResult || status == WarpStatus::AtFence || status == WarpStatus::Draining) {
        ++sample.warps_awaiting_memory;
      }
    }
  }
}

void Sm::list_blocks(std::vector<BlockExecution*>& blocks) const {
  for (const ResidentBlock& block : blocks_) blocks.push_back(block.execution.get());
}

void Sm::describe_waits(std::vector<std::string>& lines) const {
  for (const ResidentBlock& block : blocks_) {
    const KernelExecution& kernel = block.launch->kernel;
    std::map<std::string, std::vector<int>> warps_by_wait;
    for (const Warp* warp : block.warps) {
      const WarpStatus status = warp->status;
      if (status == WarpStatus::Draining || status == WarpStatus::Retiring || status == WarpStatus::Retired) continue;
      std::string wait = block.execution->describe_wait(warp->index_in_block);
      if (status == WarpStatus::AwaitsPrimary) wait = "the end of the launch that this one depends on";
      // One that spins is anywhere in its loop.
      if (status == WarpStatus::AtBarrier || status == WarpStatus::Stuck)
        wait += ", " + place_of(kernel.program(), warp->pc);
      warps_by_wait[wait].push_back(warp->index_in_block);
    }
    const Dim3 position = kernel.shape().grid.position_of(block.index);
    for (const auto& [wait, warps] : warps_by_wait) {
      lines.push_back(fmt::format("kernel {}, block ({}, {}, {}): {} {} for {}", kernel.program().name, position.x,
                                  position.y, position.z,
                                  fmt::format("warp{} {}", warps.size() == 1 ? "" : "s", fmt::join(warps, ", ")),
                                  warps.size() == 1 ? "waits" : "wait", wait));
    }
  }
}

}  // namespace warpsim
