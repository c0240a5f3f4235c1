#include "gpu/sm/cluster_network.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "gpu/memory/sectors.hpp"
#include "gpu/sm/coalescer.hpp"
#include "support/arithmetic.hpp"

namespace warpsim {
namespace {

struct Flits {
  int request = 0;
  int reply = 0;
};

/// A packet has one line's worth of an access. An address, or a mask of bytes, takes a flit of its own, which has
/// room for a lone operand.
Flits flits_of(const LineAccess& line, MemoryAction action) {
  const int sectors = memory::count_sectors(line.sectors);
  if (action == MemoryAction::Load) return {1, sectors};
  const bool is_store = action == MemoryAction::Store;
  const bool has_header = sectors > 1 && (!is_store || line.partial_sectors != 0);
  return {sectors + (has_header ? 1 : 0), is_store ? 0 : sectors};
}

/// How many flits' time a packet and its reply take in the GPC's switch.
double switch_flits(const LineAccess& line, MemoryAction action, Flits flits, const ClusterConfig& config) {
  const bool is_lone = memory::count_sectors(line.sectors) == 1;
  if (action == MemoryAction::Load && is_lone) return flits.reply;
  const bool is_scattered_write = action != MemoryAction::Load && !is_lone && line.partial_sectors != 0;
  return (flits.request + flits.reply) * (is_scattered_write ? config.scattered_write_cost : 1);
}

/// The first of the lanes that name each address.
LaneMask distinct_lanes(const LaneAddresses& addresses, LaneMask lanes) {
  for (const int lane : SetBits(lanes)) {
    for (const int earlier : SetBits(lanes & low_bits(lane))) {
      if (addresses[earlier] == addresses[lane]) lanes &= ~bit(lane);
    }
  }
  return lanes;
}

}  // namespace

ClusterNetwork::ClusterNetwork(const SmConfig& sm, Mio& mio, LandingQueue& landings, Completions& completions)
    : sm_(sm),
      config_(sm.cluster),
      mio_(mio),
      landings_(landings),
      completions_(completions),
      flit_time_(fine_cycles(kSectorBytes / config_.bytes_per_cycle)),
      switch_time_(fine_cycles(kSectorBytes / config_.gpc_bytes_per_cycle)) {}

/// Returns when the last flit leaves. The other SM may be up to a hop ahead, and what it has reserved since `now` must
/// not hold these up, so all reservations are dated back by that much.
Cycles ClusterNetwork::send(ClusterNetwork& to, int flits, Cycles now) {
  if (flits == 0) return now;
  const FineCycles time = flit_time_ * flits;
  const Cycles dated = now - config_.hop_latency;
  return std::max({now, output_.reserve(dated, time), to.input_.reserve(dated, time)}) + whole(time - flit_time_);
}

Cycles ClusterNetwork::cross_switch(int flits, Cycles now) {
  const FineCycles start = std::max(switch_free_at_, fine(now));
  switch_use_ += switch_time_ * flits;
  switch_free_at_ = start + switch_time_ * flits;
  return whole(start);
}

[[gnu::noinline]] OperationTimes ClusterNetwork::access(const Issue& issue) {
  const MemoryUsage& usage = issue.usage().memory;
  LaneAddresses addresses{};
  for (const int lane : SetBits(issue.effect.remote_lanes)) addresses[lane] = issue.effect.offsets[lane];
  std::vector<LineAccess> lines;
  // Lanes that change one word take turns.
  for (LaneMask left = issue.effect.remote_lanes; left != 0;) {
    const LaneMask round = usage.action == MemoryAction::Load ? left : distinct_lanes(addresses, left);
    const CoalescedTotals totals = coalesce(addresses, round, usage.bytes_per_lane, false, lines);
    issue.kernel_state.counters.remote_shared_bytes += Bytes(totals.bytes);
    left &= ~round;
  }

  Cycles sent = issue.now;
  Cycles answered = issue.now;
  for (const LineAccess& line : lines) {
    ClusterNetwork& peer = port_of(issue.block, static_cast<int>(line_number(line.line) * kLineBytes >> kRankShift));
    const Flits flits = flits_of(line, usage.action);
    const auto turns = static_cast<int>(std::lround(switch_flits(line, usage.action, flits, sm_.cluster)));
    sent = std::max({sent, send(peer, flits.request, issue.now), cross_switch(turns, issue.now)});
    answered = std::max({answered, sent, peer.send(*this, flits.reply, issue.now)});
  }
  if (usage.action != MemoryAction::Load) last_write_lands_ = std::max(last_write_lands_, sent + config_.hop_latency);
  return {sent, issue.instruction().reads_global_memory ? answered + config_.load_latency : sent};
}

Cycles ClusterNetwork::carry(const ResidentBlock& from, const AsyncOperation& operation, Cycles now) {
  const int each = ceil_div(static_cast<int>(operation.shared_bytes), std::popcount(operation.blocks));
  const int flits = std::max(1, ceil_div(each, kSectorBytes));
  Cycles sent = now;
  for (const int rank : SetBits(operation.blocks)) {
    if (rank == from.rank) continue;
    sent = std::max({sent, send(port_of(from, rank), flits, now), cross_switch(flits, now)});
    from.kernel_state->counters.remote_shared_bytes += Bytes(each);
  }
  return sent;
}

OperationTimes ClusterNetwork::issue(const Issue& issue) {
  const std::shared_ptr<AsyncOperation> operation = std::move(issue.effect.started);
  const Cycles sent = operation ? carry(issue.block, *operation, issue.now) : issue.now;
  const Cycles start = mio_.pass_through(issue, sent).done;
  const Cycles operands_read = start + sm_.load_store.operand_release;
  if (!operation) return {operands_read, operands_read};
  deliver({issue.ticket, &issue.block}, operation, issue.now, start + config_.store_latency);
  return {operands_read, OperationTimes::kPending};
}

void ClusterNetwork::deliver(const Sender& sender, const std::shared_ptr<AsyncOperation>& operation, Cycles now,
                             Cycles at, std::optional<Cycles> first_data) {
  const ResidentBlock& block = *sender.block;
  for (const int rank : SetBits(operation->blocks)) {
    Landing landing{operation, rank, block.kernel_state, block.cluster, std::nullopt, first_data};
    if (rank == block.rank) landing.ticket = sender.ticket;
    port_of(block, rank)
        .landings_.post(rank == block.rank ? at : std::max(at, now + config_.hop_latency), std::move(landing));
  }
  if ((operation->blocks & bit(block.rank)) == 0) completions_.push_back({Completion::Kind::Done, at, sender.ticket});
}

void ClusterNetwork::arrive(const ResidentBlock& block, bool is_last, Cycles now) {
  ResidentCluster& cluster = *block.cluster;
  const Cycles arrival = barrier_unit_.reserve(now, fine(sm_.control.barrier_arrival_interval));
  cluster.latest_arrival = std::max(cluster.latest_arrival, arrival);
  if (!is_last) return;
  cluster.barrier_opens = cluster.latest_arrival + config_.hop_latency + Cycles(std::ssize(cluster.ports));
  for (ClusterNetwork* port : cluster.ports) port->openings_.emplace(cluster.barrier_opens, block.cluster);
}

void ClusterNetwork::advance(Cycles now) {
  for (; next_event() <= now; openings_.erase(openings_.begin())) {
    std::erase_if(waiters_, [&](const Waiter& waiter) {
      if (waiter.cluster != openings_.begin()->second.get()) return false;
      completions_.push_back({Completion::Kind::ClusterBarrierOpened, now, {.warp = waiter.warp}});
      return true;
    });
  }
}

}  // namespace warpsim
