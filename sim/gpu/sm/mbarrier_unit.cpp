#include "gpu/sm/mbarrier_unit.hpp"

#include <utility>

namespace warpsim {

OperationTimes MbarrierUnit::issue(const Issue& issue) {
  IssuedInstruction& effect = issue.effect;
  const Cycles now = issue.now;
  const bool counts_copies = effect.started && effect.started->kind == AsyncOperation::Kind::CopyArrival;
  if (effect.started && !counts_copies) {
    // Some of its lanes may have arrived at this block's own.
    wake_sleepers(now, now + config_.arrival_latency);
    return network_.issue(issue);
  }

  const OperationTimes times = mio_.issue(issue);
  if (counts_copies) {
    CopyArrivals& arrivals = copy_arrivals_[issue.ticket.warp];
    arrivals.copies.close_group();
    arrivals.waiting.push_back({{issue.ticket, &issue.block}, std::move(effect.started), times.done});
    send_arrivals(arrivals, now);
  } else if (const std::optional<MbarrierWait> wait = std::exchange(effect.wait, std::nullopt)) {
    sleepers_.push_back({issue.ticket,
                         &issue.block,
                         {wait->mbarrier, issue.pc, issue.warp_in_block},
                         *wait,
                         times.done,
                         now + config_.time_out});
  } else {
    if (effect.ends_phase) wake_sleepers(now, now + config_.arrival_latency);
    return times;
  }
  return {times.operands_read, OperationTimes::kPending};
}

void MbarrierUnit::advance(Cycles now) { wake_sleepers(now, now); }

/// A phase that has ended by `now` is seen to have at `seen_at`.
void MbarrierUnit::wake_sleepers(Cycles now, Cycles seen_at) {
  std::erase_if(sleepers_, [&](const Sleeper& sleeper) {
    if (!sleeper.block->execution->retry(sleeper.waiter.warp, sleeper.wait) && sleeper.time_out > now) return false;
    const Cycles done = std::max(sleeper.since, seen_at + config_.wake_latency);
    sleeper.block->kernel_state->note_sleep(sleeper.waiter, done - sleeper.since);
    completions_.push_back({Completion::Kind::Done, done, sleeper.ticket});
    return true;
  });
}

[[gnu::noinline]] void MbarrierUnit::note_copy_done(const Ticket& ticket, Cycles now, Cycles done) {
  CopyArrivals& arrivals = copy_arrivals_[ticket.warp];
  arrivals.copies.complete(ticket.arrival_group, done);
  send_arrivals(arrivals, now);
}

void MbarrierUnit::send_arrivals(CopyArrivals& arrivals, Cycles now) {
  for (; !arrivals.waiting.empty(); arrivals.waiting.pop_front()) {
    const std::optional<Cycles> landed = arrivals.copies.done_except(arrivals.waiting.size() - 1);
    if (!landed) return;
    const CopyArrival& arrival = arrivals.waiting.front();
    network_.deliver(arrival.sender, arrival.operation, now, std::max({*landed, arrival.earliest, now + Cycles(1)}));
  }
}

}  // namespace warpsim
