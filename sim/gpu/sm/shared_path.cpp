#include "gpu/sm/shared_path.hpp"

#include "support/arithmetic.hpp"

namespace warpsim {

SharedPath::SharedPath(const SmConfig& sm, DataStage& stage, ConstantCache& constant_cache)
    : sm_(sm),
      stage_(stage),
      constant_cache_(constant_cache),
      wavefront_time_(fine_cycles(4.0 * sm.shared_memory.banks / sm.shared_memory.bytes_per_cycle)),
      address_time_(fine_cycles(static_cast<double>(sm.warp_size) / sm.load_store.lanes)),
      plain_time_(std::max(address_time_, wavefront_time_ * ceil_div(sm.warp_size, sm.shared_memory.banks))) {}

Cycles SharedPath::pass_through(IssueQueue& queue, Cycles unit_start, Cycles interval, Cycles now) {
  queue.enter(now);
  const Cycles start = queue.form_addresses(unit_start, interval);
  queue.leave(start);
  return start;
}

FineCycles SharedPath::count_wavefronts(Warp& warp, const IssuedInstruction& issued) {
  if (issued.shared_lanes == 0) return {};
  const MemoryUsage& usage = warp.instruction->usage->memory;
  const SharedCost cost = warp.tenancy->tally->bank_memos(warp.pc).shared.cost(issued.offsets, issued.shared_lanes,
                                                                               usage, sm_.shared_memory.banks);
  warp.counters->shared_wavefronts += cost.wavefronts;
  warp.counters->shared_bank_conflicts += cost.conflicts;
  warp.counters->shared_bytes += Bytes(cost.bytes);
  const bool atomic = usage.action == MemoryAction::Atomic || usage.action == MemoryAction::Reduction;
  const FineCycles atomic_time = atomic ? fine(sm_.shared_memory.atomic_interval) * cost.conflicts : FineCycles(0);
  return std::max(wavefront_time_ * cost.wavefronts, atomic_time + wavefront_time_);
}

OperationTimes SharedPath::access(Warp& warp, const IssuedInstruction& issued, IssueQueue& queue, Cycles now) {
  const FineCycles time = std::max(address_time_, count_wavefronts(warp, issued));
  const Cycles replays = replay_time(time, plain_time_, wavefront_time_, sm_.load_store);
  const Cycles start =
      pass_through(queue, stage_.reserve(*warp.tenancy, now, time), sm_.load_store.shared_interval + replays, now);
  return {start + sm_.load_store.operand_release, start + replays + sm_.shared_memory.latency};
}

OperationTimes SharedPath::shuffle(Warp& warp, IssueQueue& queue, Cycles now) {
  ++warp.counters->shared_wavefronts;
  const Cycles start =
      pass_through(queue, stage_.reserve(*warp.tenancy, now, plain_time_), sm_.shared_memory.shuffle_interval, now);
  return {start + sm_.load_store.operand_release, start + warp.instruction->latency};
}

OperationTimes SharedPath::reduce(const Warp& warp, const IssuedInstruction& issued, IssueQueue& queue, Cycles now) {
  const int rounds = issued.executed == 0 ? 1 : issued.rounds;
  const Cycles unit_start = constant_unit_.reserve(now, fine(sm_.constant_cache.address_interval * rounds));
  const Cycles start = pass_through(queue, unit_start, sm_.load_store.shared_interval, now);
  return {start + sm_.load_store.operand_release,
          start + warp.instruction->latency + sm_.shared_memory.match_round_latency * (rounds - 1)};
}

OperationTimes SharedPath::load_constant(Warp& warp, const IssuedInstruction& issued, IssueQueue& queue, Cycles now) {
  int addresses = 0;
  Cycles at_hand = now;
  // Each round serves every lane that wants the first one's address.
  for (LaneMask waiting = issued.executed; waiting != 0; ++addresses) {
    const std::uint32_t address = issued.offsets[std::countr_zero(waiting)];
    at_hand = std::max(at_hand, constant_cache_.read(warp.tenancy->constants, address, now));
    for (const int lane : SetBits(waiting))
      waiting &= ~(static_cast<LaneMask>(issued.offsets[lane] == address) << lane);
  }
  const Cycles interval = sm_.constant_cache.address_interval;
  const Cycles start =
      pass_through(queue, constant_unit_.reserve(now, fine(interval * addresses)), sm_.load_store.shared_interval, now);
  const Cycles last_round = start + interval * std::max(0, addresses - 1);
  return {start + sm_.load_store.operand_release, std::max(last_round, at_hand) + sm_.constant_cache.latency};
}

Cycles SharedPath::feed_tensor_core(Warp& warp, int bytes, Cycles now) {
  const int wavefronts = ceil_div(bytes, 4 * sm_.shared_memory.banks);
  warp.counters->shared_wavefronts += wavefronts;
  warp.counters->shared_bytes += Bytes(bytes);
  const FineCycles time = wavefront_time_ * wavefronts;
  return stage_.reserve(*warp.tenancy, now, time) + whole(time);
}

}  // namespace warpsim
