#include "gpu/block_dispatcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gpu/gpcs.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {

BlockDispatcher::BlockDispatcher(const GpuConfig& config, const PolicyRegistry& policies, PolicyCounters& counters)
    : config_(config),
      gpcs_(list_gpcs(config)),
      placement_(
          policies.create<BlockPlacement>(config.launch.placement, {config.sm.count, gpcs_}, "placement", counters)),
      interval_(fine_cycles(1 / config.launch.blocks_per_cycle)),
      used_(config.sm.count),
      carve_outs_(config.sm.count),
      loads_(config.sm.count),
      blocks_by_launch_(config.launch.max_concurrent_kernels) {}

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
  blocks_by_launch_[launch.launch_slot].resize(config_.sm.count);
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
    const LaunchConfig& launch = config_.launch;
    const Cycles from = finished.cycle + launch.dispatch_latency +
                        (finished.launch->kernel.shape().cluster ? launch.cluster_dispatch_latency : Cycles(0));
    vacancies_.insert(std::ranges::upper_bound(vacancies_, from, {}, &Vacancy::from),
                      {from, finished.sm, finished.launch->launch_slot, demand_of(*finished.launch)});
  }
  finished_blocks.clear();
}

std::int64_t BlockDispatcher::waiting_blocks() const {
  return queue_.empty() ? 0 : queue_.front().launch->blocks() - queue_.front().next_block;
}

void BlockDispatcher::pass_over(std::int64_t blocks) {
  if (blocks == 0) return;
  queue_.front().next_block += blocks;
  if (waiting_blocks() == 0) queue_.pop_front();
  reassess_all();
}

void BlockDispatcher::forget(const RunningLaunch& launch, Cycles now) {
  for (const Vacancy& vacancy : vacancies_) {
    if (vacancy.launch_slot == launch.launch_slot) change_use(vacancy.sm, vacancy.launch_slot, vacancy.block, -1);
  }
  std::erase_if(vacancies_, [&](const Vacancy& vacancy) { return vacancy.launch_slot == launch.launch_slot; });
  last_change_ = std::max(last_change_, now);
}

Cycles BlockDispatcher::next_event() const {
  Cycles next = starting_.empty() ? Cycles::never() : starting_.front().from;
  if (can_place_head()) {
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
      change_use(vacancy.sm, vacancy.launch_slot, vacancy.block, -1);
    }
    last_change_ = now;
    if (!can_place_head()) continue;

    const Grid& head = queue_.front();
    head.launch->kernel.shape().cluster ? place_cluster(now, arrivals) : place_block(now, arrivals);
    if (head.next_block == head.launch->blocks()) {
      queue_.pop_front();
      reassess_all();
    }
  }
}

bool BlockDispatcher::can_place_head() const {
  if (sms_with_room_ == 0) return false;
  const int blocks = queue_.front().launch->kernel.shape().cluster_blocks();
  return blocks == 1 || std::ranges::any_of(gpcs_, [&](const std::vector<int>& gpc) {
           return std::ranges::count_if(gpc, [&](int sm) { return loads_[sm].has_room; }) >= blocks;
         });
}

void BlockDispatcher::place_block(Cycles now, std::vector<BlockEvent>& arrivals) {
  const Grid& head = queue_.front();
  if (std::exchange(placed_last_, head.launch) != head.launch || head.next_block == 0)
    placement_->on_grid(head.launch->blocks());
  const int sm = placement_->place(head.next_block, loads_);
  if (sm < 0 || sm >= config_.sm.count || !loads_[sm].has_room) {
    throw InputError(fmt::format("the block placement policy chose SM {}, which has no room", sm));
  }
  arrivals.push_back(take_room(sm, port_.reserve(now, interval_)));
}

/// Round the GPCs, passing over those whose SMs hold more blocks than another's.
void BlockDispatcher::place_cluster(Cycles now, std::vector<BlockEvent>& arrivals) {
  const int blocks = queue_.front().launch->kernel.shape().cluster_blocks();
  const auto cluster = std::make_shared<ResidentCluster>();
  const std::size_t first = next_gpc_;
  for (std::size_t step = 0; step < gpcs_.size(); ++step) {
    std::vector<int> sms = least_loaded_of(gpcs_[(first + step) % gpcs_.size()], blocks);
    if (sms.empty() || (!cluster->sms.empty() && loads_[sms.back()].blocks >= loads_[cluster->sms.back()].blocks))
      continue;
    cluster->sms = std::move(sms);
    next_gpc_ = (first + step + 1) % gpcs_.size();
  }
  const Cycles at = port_.reserve(now, std::max(interval_ * blocks, fine(config_.launch.cluster_interval)));
  for (const int sm : cluster->sms) arrivals.emplace_back(take_room(sm, at)).cluster = cluster;
}

/// In order of their load. Empty if too few have room.
std::vector<int> BlockDispatcher::least_loaded_of(const std::vector<int>& gpc, int count) const {
  std::vector<int> sms;
  std::ranges::copy_if(gpc, std::back_inserter(sms), [&](int sm) { return loads_[sm].has_room; });
  std::ranges::stable_sort(sms, {}, [&](int sm) { return loads_[sm].blocks; });
  sms.resize(std::ssize(sms) >= count ? count : 0);
  return sms;
}

/// For the head's next block.
BlockEvent BlockDispatcher::take_room(int sm, Cycles at) {
  Grid& head = queue_.front();
  if (loads_[sm].blocks == 0) carve_outs_[sm] = head.launch->statistics.occupancy.carve_out;
  change_use(sm, head.launch->launch_slot, head.block, 1);
  return {at, sm, head.launch, head.launch->kernel.shape().block_at(head.next_block++), carve_outs_[sm]};
}

bool BlockDispatcher::head_fits_on(int sm) const {
  if (queue_.empty()) return false;
  const Grid& head = queue_.front();
  const int own_blocks = blocks_by_launch_[head.launch->launch_slot][sm];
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

void BlockDispatcher::change_use(int sm, LaunchSlot launch_slot, const Resources& block, int blocks) {
  Resources& used = used_[sm];
  used.block_slots += block.block_slots * blocks;
  used.warps += block.warps * blocks;
  used.registers += block.registers * blocks;
  used.scalar_registers += block.scalar_registers * blocks;
  used.shared += block.shared * blocks;
  used.barriers += block.barriers * blocks;
  blocks_by_launch_[launch_slot][sm] += blocks;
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
