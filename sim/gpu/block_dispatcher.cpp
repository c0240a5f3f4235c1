#include "gpu/block_dispatcher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "warpsim/errors.hpp"

namespace warpsim {

BlockDispatcher::BlockDispatcher(const GpuConfig& config, const PolicyRegistry& policies, PolicyCounters& counters)
    : config_(config),
      placement_(policies.create<BlockPlacement>(config.launch.placement, {config.sm.count}, "placement", counters)),
      interval_(fine_cycles(1 / config.launch.blocks_per_cycle)),
      used_(config.sm.count),
      carve_outs_(config.sm.count),
      loads_(config.sm.count),
      blocks_by_account_(config.launch.max_concurrent_kernels) {}

BlockDispatcher::Resources BlockDispatcher::demand_of(const RunningLaunch& launch) const {
  const Occupancy& occupancy = launch.statistics.occupancy;
  const std::int64_t warps = occupancy.warps_per_block;
  return {.block_slots = warps == 1 && config_.sm.single_warp_blocks_exempt ? 0 : 1,
          .warps = occupancy.warps_per_block,
          .registers = warps * occupancy.registers_per_warp,
          .scalar_registers = warps * occupancy.scalar_registers_per_warp,
          .shared = occupancy.shared_per_block,
          .barriers = occupancy.barriers_per_block};
}

void BlockDispatcher::add(RunningLaunch& launch, Cycles from, int priority) {
  blocks_by_account_[launch.account].resize(config_.sm.count);
  starting_.insert(std::ranges::upper_bound(starting_, from, {}, &Grid::from),
                   {&launch, from, priority, demand_of(launch)});
}

void BlockDispatcher::enqueue_started(Cycles now) {
  for (; !starting_.empty() && starting_.front().from <= now; starting_.pop_front()) {
    const Grid& grid = starting_.front();
    const auto place = queue_.insert(std::ranges::upper_bound(queue_, grid.priority, {}, &Grid::priority), grid);
    if (place == queue_.begin()) reassess_all();
  }
}

void BlockDispatcher::collect(std::vector<BlockEvent>& finished_blocks) {
  std::ranges::stable_sort(finished_blocks, [](const BlockEvent& a, const BlockEvent& b) {
    return a.cycle != b.cycle ? a.cycle < b.cycle : a.sm < b.sm;
  });
  for (const BlockEvent& finished : finished_blocks) {
    vacancies_.push_back({finished.cycle + config_.launch.dispatch_latency, finished.sm, finished.launch->account,
                          demand_of(*finished.launch)});
  }
  finished_blocks.clear();
}

std::int64_t BlockDispatcher::withdraw(const RunningLaunch& launch) {
  std::int64_t sent = starting_.empty() ? launch.blocks() : 0;
  if (!queue_.empty()) sent = queue_.front().next_block;
  starting_.clear();
  queue_.clear();
  reassess_all();
  return sent;
}

void BlockDispatcher::forget(const RunningLaunch& launch, Cycles now) {
  for (const Vacancy& vacancy : vacancies_) {
    if (vacancy.account == launch.account) change_use(vacancy.sm, vacancy.account, vacancy.block, -1);
  }
  std::erase_if(vacancies_, [&](const Vacancy& vacancy) { return vacancy.account == launch.account; });
  last_change_ = std::max(last_change_, now);
}

Cycles BlockDispatcher::next_event() const {
  Cycles next = starting_.empty() ? Cycles::never() : starting_.front().from;
  if (sms_with_room_ > 0) {
    next = last_change_;
  } else if (!queue_.empty() && !vacancies_.empty()) {
    next = std::min(next, vacancies_.front().from);
  }
  return std::max({next, port_.free_at(), last_change_});
}

void BlockDispatcher::dispatch(Cycles end, std::vector<BlockEvent>& arrivals) {
  for (Cycles now = next_event(); now < end; now = next_event()) {
    enqueue_started(now);
    for (; !vacancies_.empty() && vacancies_.front().from <= now; vacancies_.pop_front()) {
      const Vacancy& vacancy = vacancies_.front();
      change_use(vacancy.sm, vacancy.account, vacancy.block, -1);
    }
    last_change_ = now;
    if (sms_with_room_ == 0) continue;

    Grid& head = queue_.front();
    const int sm = placement_->place(head.next_block, loads_);
    if (sm < 0 || sm >= config_.sm.count || !loads_[sm].has_room) {
      throw InputError(fmt::format("the block placement policy chose SM {}, which has no room", sm));
    }
    if (loads_[sm].blocks == 0) carve_outs_[sm] = head.launch->statistics.occupancy.carve_out;
    arrivals.push_back({port_.reserve(now, interval_), sm, head.launch, head.next_block, carve_outs_[sm]});
    change_use(sm, head.launch->account, head.block, 1);
    if (++head.next_block == head.launch->blocks()) {
      queue_.pop_front();
      reassess_all();
    }
  }
}

bool BlockDispatcher::head_fits_on(int sm) const {
  if (queue_.empty()) return false;
  const Grid& head = queue_.front();
  const int own_blocks = blocks_by_account_[head.launch->account][sm];
  const Occupancy& occupancy = head.launch->statistics.occupancy;
  if (own_blocks >= occupancy.blocks_per_sm) return false;
  if (own_blocks == loads_[sm].blocks) return true;
  if (carve_outs_[sm] < occupancy.least_carve_out || carve_outs_[sm] > occupancy.most_carve_out) return false;
  // Blocks of several launches share the SM's totals.
  const SmConfig& limits = config_.sm;
  const std::int64_t scalar_registers = std::int64_t{limits.register_file.scalar_registers} * limits.schedulers;
  const int barriers = limits.barriers_per_block_slot * limits.max_blocks;
  const Resources& used = used_[sm];
  return (barriers == 0 || used.barriers + head.block.barriers <= barriers) &&
         used.block_slots + head.block.block_slots <= limits.max_blocks &&
         used.warps + head.block.warps <= limits.max_warps &&
         used.registers + head.block.registers <= limits.register_file.registers &&
         (scalar_registers == 0 || used.scalar_registers + head.block.scalar_registers <= scalar_registers) &&
         used.shared + head.block.shared <= carve_outs_[sm];
}

void BlockDispatcher::change_use(int sm, Account account, const Resources& block, int blocks) {
  Resources& used = used_[sm];
  used.block_slots += block.block_slots * blocks;
  used.warps += block.warps * blocks;
  used.registers += block.registers * blocks;
  used.scalar_registers += block.scalar_registers * blocks;
  used.shared += block.shared * blocks;
  used.barriers += block.barriers * blocks;
  blocks_by_account_[account][sm] += blocks;
  loads_[sm].blocks += blocks;
  loads_[sm].warps = used.warps;
  reassess(sm);
}

void BlockDispatcher::reassess(int sm) {
  const bool has_room = head_fits_on(sm);
  sms_with_room_ += static_cast<int>(has_room) - static_cast<int>(loads_[sm].has_room);
  loads_[sm].has_room = has_room;
}

void BlockDispatcher::reassess_all() {
  for (int sm = 0; sm < config_.sm.count; ++sm) reassess(sm);
}

}  // namespace warpsim
