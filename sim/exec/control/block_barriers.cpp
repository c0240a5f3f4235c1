#include "exec/control/block_barriers.hpp"

#include <fmt/format.h>

#include "support/arithmetic.hpp"

namespace warpsim::exec {
namespace {

std::uint32_t reduced(const BarrierArrival& total) {
  if (total.reduction == BarrierArrival::Reduction::And) return total.votes == total.voters ? 1 : 0;
  if (total.reduction == BarrierArrival::Reduction::Or) return total.votes > 0 ? 1 : 0;
  return total.votes;
}

}  // namespace

void BlockBarriers::reset(int warps) {
  live_warps_ = warps;
  in_use_ = 0;
}

BlockBarriers::Opening BlockBarriers::arrive(int warp, const BarrierArrival& arrival) {
  Barrier& barrier = barriers_[arrival.barrier];
  if ((in_use_ & bit(arrival.barrier)) == 0) {
    in_use_ |= bit(arrival.barrier);
    barrier = {arrival};
  } else {
    barrier.total.voters += arrival.voters;
    barrier.total.votes += arrival.votes;
  }
  ++barrier.arrivals;
  barrier.arrived |= bit(warp);
  if (arrival.waits) barrier.waiting |= bit(warp);
  return open_if_complete(arrival.barrier);
}

BlockBarriers::Opening BlockBarriers::exit() {
  --live_warps_;
  for (const int index : SetBits(in_use_)) {
    if (const Opening opening = open_if_complete(index); opening.arrived != 0) return opening;
  }
  return {};
}

BlockBarriers::Opening BlockBarriers::open_if_complete(int index) {
  const Barrier& barrier = barriers_[index];
  if (barrier.arrivals < needed(barrier)) return {};
  in_use_ &= ~bit(index);
  return {barrier.arrived, barrier.waiting, index, reduced(barrier.total)};
}

std::string BlockBarriers::describe_wait(int warp, int lanes) const {
  for (const int index : SetBits(in_use_)) {
    const Barrier& barrier = barriers_[index];
    if ((barrier.waiting & bit(warp)) == 0) continue;
    const std::string name = index < kNamedBarriers ? fmt::format("barrier {}", index) : "its warpgroup's wgmma";
    return fmt::format("{}, where {} of {} threads have arrived", name, barrier.arrivals * lanes,
                       needed(barrier) * lanes);
  }
  return {};
}

}  // namespace warpsim::exec
