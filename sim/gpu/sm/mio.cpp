#include "gpu/sm/mio.hpp"

#include "support/arithmetic.hpp"

namespace warpsim {

Mio::Mio(const SmConfig& sm, DataStage& stage, FetchUnit& fetch)
    : sm_(sm),
      stage_(stage),
      fetch_(fetch),
      queues_(sm.schedulers, IssueQueue(sm.load_store.queue_depth)),
      wavefront_time_(fine_cycles(4.0 * sm.shared_memory.banks / sm.shared_memory.bytes_per_cycle)),
      address_time_(fine_cycles(static_cast<double>(sm.warp_size) / sm.load_store.lanes)),
      plain_time_(std::max(address_time_, wavefront_time_ * ceil_div(sm.warp_size, sm.shared_memory.banks))) {}

OperationTimes Mio::issue(const Issue& issue) {
  switch (issue.instruction().kind) {
    case InstructionKind::ConstantLoad:
      return load_constant(issue);
    case InstructionKind::Shuffle:
      return shuffle(issue);
    case InstructionKind::LaneReduction:
      return reduce(issue);
    default:
      return access(issue);
  }
}

Cycles Mio::pass_through(const Issue& issue, Cycles unit_start, Cycles interval) {
  IssueQueue& queue = queues_[issue.scheduler];
  queue.enter(issue.now);
  const Cycles start = queue.form_addresses(unit_start, interval);
  queue.leave(start);
  return start;
}

FineCycles Mio::count_wavefronts(const Issue& issue) {
  const IssuedInstruction& effect = issue.effect;
  if (effect.shared_lanes == 0) return {};
  const MemoryUsage& usage = issue.usage().memory;
  const SharedCost cost = issue.kernel_state.by_pc->bank_memos(issue.pc).shared.cost(
      effect.offsets, effect.shared_lanes, usage, sm_.shared_memory.banks);
  issue.counters.shared_wavefronts += cost.wavefronts;
  issue.counters.shared_bank_conflicts += cost.conflicts;
  issue.counters.shared_bytes += Bytes(cost.bytes);
  const bool atomic = usage.action == MemoryAction::Atomic || usage.action == MemoryAction::Reduction;
  const FineCycles atomic_time = atomic ? fine(sm_.shared_memory.atomic_interval) * cost.conflicts : FineCycles(0);
  return std::max(wavefront_time_ * cost.wavefronts, atomic_time + wavefront_time_);
}

OperationTimes Mio::access(const Issue& issue) {
  const FineCycles time = std::max(address_time_, count_wavefronts(issue));
  const Cycles replays = replay_time(time, plain_time_, wavefront_time_, sm_.load_store);
  const Cycles start = pass_through(issue, stage_.reserve(issue.kernel_state, issue.now, time),
                                    sm_.load_store.shared_interval + replays);
  return {start + sm_.load_store.operand_release, start + replays + sm_.shared_memory.latency};
}

OperationTimes Mio::shuffle(const Issue& issue) {
  ++issue.counters.shared_wavefronts;
  const Cycles start = pass_through(issue, stage_.reserve(issue.kernel_state, issue.now, plain_time_),
                                    sm_.shared_memory.shuffle_interval);
  return {start + sm_.load_store.operand_release, start + issue.instruction().latency};
}

OperationTimes Mio::reduce(const Issue& issue) {
  const int rounds = issue.effect.executed == 0 ? 1 : issue.effect.rounds;
  const Cycles unit_start = constant_unit_.reserve(issue.now, fine(sm_.constant_cache.address_interval * rounds));
  const Cycles start = pass_through(issue, unit_start, sm_.load_store.shared_interval);
  return {start + sm_.load_store.operand_release,
          start + issue.instruction().latency + sm_.shared_memory.match_round_latency * (rounds - 1)};
}

OperationTimes Mio::load_constant(const Issue& issue) {
  const IssuedInstruction& effect = issue.effect;
  int addresses = 0;
  Cycles at_hand = issue.now;
  // Each round serves every lane that wants the first one's address.
  for (LaneMask waiting = effect.executed; waiting != 0; ++addresses) {
    const std::uint32_t address = effect.offsets[std::countr_zero(waiting)];
    at_hand = std::max(at_hand, fetch_.constant(issue.kernel_state, address, issue.now));
    for (const int lane : SetBits(waiting))
      waiting &= ~(static_cast<LaneMask>(effect.offsets[lane] == address) << lane);
  }
  const Cycles interval = sm_.constant_cache.address_interval;
  const Cycles start = pass_through(issue, constant_unit_.reserve(issue.now, fine(interval * addresses)),
                                    sm_.load_store.shared_interval);
  const Cycles last_round = start + interval * std::max(0, addresses - 1);
  return {start + sm_.load_store.operand_release, std::max(last_round, at_hand) + sm_.constant_cache.latency};
}

Cycles Mio::feed_tensor_core(const Issue& issue) {
  const int bytes = issue.usage().tensor_shared_bytes;
  const int wavefronts = ceil_div(bytes, 4 * sm_.shared_memory.banks);
  issue.counters.shared_wavefronts += wavefronts;
  issue.counters.shared_bytes += Bytes(bytes);
  // The group's warps share wavefronts.
  const FineCycles time(wavefront_time_.count() * bytes / (4 * sm_.shared_memory.banks));
  return stage_.reserve_bulk(issue.kernel_state, issue.now, time);
}

}  // namespace warpsim
