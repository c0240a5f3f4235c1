#include "gpu/sm/running_launch.hpp"

#include <algorithm>
#include <utility>

namespace warpsim {

BankMemos& Tally::bank_memos(Pc pc) {
  std::unique_ptr<BankMemos>& memo = bank_memos_[pc];
  if (!memo) memo = std::make_unique<BankMemos>();
  return *memo;
}

RunningLaunch::RunningLaunch(KernelExecution& execution, std::shared_ptr<const KernelPlan> kernel_plan,
                             const SmConfig& sm, Account memory_account, int threads)
    : kernel(execution),
      shared_plan(std::move(kernel_plan)),
      plan(*shared_plan),
      account(memory_account),
      sm_(sm),
      blocks_(execution.shape().grid.volume()),
      tenancies_(sm.count),
      tallies_(threads) {
  statistics.dependences = plan.dependences();
  statistics.foreign_code = plan.is_foreign();
}

void RunningLaunch::cut_short(std::int64_t started, BlockEndings endings) {
  blocks_ = started;
  endings_ = std::move(endings);
}

std::optional<RunningLaunch::Drained> RunningLaunch::drained() const {
  if (statistics.blocks_finished < blocks_) return std::nullopt;
  Drained drained;
  for (const std::unique_ptr<Tenancy>& tenancy : tenancies_) {
    if (!tenancy) continue;
    if (tenancy->requests_in_flight > 0) return std::nullopt;
    drained.last_block = std::max(drained.last_block, tenancy->last_block_end);
    drained.last_activity = std::max({drained.last_activity, drained.last_block, tenancy->last_activity});
  }
  return drained;
}

std::optional<Cycles> RunningLaunch::triggered_at() const {
  std::int64_t triggered = 0;
  Cycles last;
  for (const std::unique_ptr<Tenancy>& tenancy : tenancies_) {
    if (!tenancy) continue;
    triggered += tenancy->blocks_triggered;
    last = std::max(last, tenancy->last_trigger);
  }
  return triggered == kernel.shape().grid.volume() && !is_cut_short() ? std::optional(last) : std::nullopt;
}

Tenancy& RunningLaunch::tenancy_on(int sm) {
  std::unique_ptr<Tenancy>& tenancy = tenancies_[sm];
  if (!tenancy) {
    tenancy = std::make_unique<Tenancy>();
    tenancy->account = account;
  }
  return *tenancy;
}

Tally& RunningLaunch::tally_of(int thread) {
  std::unique_ptr<Tally>& tally = tallies_[thread];
  if (!tally) tally = std::make_unique<Tally>(plan.size());
  return *tally;
}

void RunningLaunch::merge_tallies() {
  Tally& first = tally_of(0);
  for (const std::unique_ptr<Tally>& tally : tallies_) {
    if (!tally || tally.get() == &first) continue;
    for (Pc pc = 0; pc < plan.size(); ++pc) first.instructions[pc] += std::exchange(tally->instructions[pc], {});
  }
}

std::int64_t RunningLaunch::warp_instructions() const {
  std::int64_t sum = 0;
  for (const std::unique_ptr<Tally>& tally : tallies_) {
    if (!tally) continue;
    for (const InstructionCounters& counters : tally->instructions) sum += counters.states[WarpState::Selected];
  }
  return sum;
}

LaunchStatistics RunningLaunch::add_up() const {
  LaunchStatistics sum = statistics;
  sum.instructions.resize(plan.size());
  for (Pc pc = 0; pc < plan.size(); ++pc) {
    InstructionCounters& counters = sum.instructions[pc];
    for (const std::unique_ptr<Tally>& tally : tallies_) {
      if (tally) counters += tally->instructions[pc];
    }
    sum.total += counters;
    const Usage& usage = *plan[pc].usage;
    if (plan[pc].route == Route::Tensor) {
      sum.tensor_flops[usage.tensor_format] += usage.flops * counters.executed_lanes / kernel.program().lanes;
    } else {
      sum.flops[usage.arithmetic] += usage.flops * counters.executed_lanes;
    }
  }
  EnumArray<Pipe, FineCycles> pipe_time;
  FineCycles data_stage_time;
  for (const std::unique_ptr<Tenancy>& tenancy : tenancies_) {
    if (!tenancy) continue;
    ++sum.sms_used;
    combine_counts(static_cast<SmCounters&>(sum), tenancy->counters, AddCount());
    sum.instruction_cache_misses += tenancy->code.misses;
    sum.constant_cache_misses += tenancy->constants.misses;
    for (const Pipe pipe : all_values<Pipe>()) pipe_time[pipe] += tenancy->pipe_time[pipe];
    data_stage_time += tenancy->data_stage_time;
  }
  for (const Pipe pipe : all_values<Pipe>()) {
    sum.pipe_busy_cycles[pipe] = in_cycles(pipe_time[pipe]) / (sm_.pooled_pipes ? 1 : sm_.schedulers);
  }
  sum.load_store_busy_cycles = in_cycles(data_stage_time);
  return sum;
}

}  // namespace warpsim
