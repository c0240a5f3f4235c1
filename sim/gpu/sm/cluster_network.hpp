#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "gpu/sm/landing_queue.hpp"
#include "gpu/sm/mio.hpp"

namespace warpsim {

/// One SM's port on the network between a GPC's SMs, which carries distributed shared memory and clusters' barriers.
/// Nothing crosses it in less than `sm.cluster.hop_latency`, so SMs can run that far ahead of one another.
class ClusterNetwork {
 public:
  /// Who started an asynchronous operation. The block stays until the ticket is done.
  struct Sender {
    Ticket ticket;
    const ResidentBlock* block = nullptr;
  };

  ClusterNetwork(const SmConfig& sm, Mio& mio, LandingQueue& landings, Completions& completions);

  /// A store, a reduction or an arrival that goes from registers to some block's shared memory and mbarrier.
  OperationTimes issue(const Issue& issue);
  [[nodiscard]] Cycles next_event() const { return openings_.empty() ? Cycles::never() : openings_.begin()->first; }
  void advance(Cycles now);

  /// Times the lanes of a load, store or atomic that name other blocks' shared memory.
  OperationTimes access(const Issue& issue);
  [[nodiscard]] Cycles last_write_lands() const { return last_write_lands_; }
  /// Returns when the last of an operation's bytes has left for its blocks.
  Cycles carry(const ResidentBlock& from, const AsyncOperation& operation, Cycles now);
  /// Has the operation land in its blocks from `at` on, and then completes the sender's ticket.
  void deliver(const Sender& sender, const std::shared_ptr<AsyncOperation>& operation, Cycles now, Cycles at,
               std::optional<Cycles> first_data = {});

  /// A warp arrives at its cluster's barrier, or exits.
  void arrive(const ResidentBlock& block, bool is_last, Cycles now);
  void await_barrier(const ResidentBlock& block, WarpSlot warp) { waiters_.push_back({block.cluster.get(), warp}); }

  /// The GPC's switch is shared with SMs on other host threads. So each SM queues behind what all had sent by the last
  /// window's end, and behind its own flits since then.
  FineCycles take_switch_use() { return std::exchange(switch_use_, {}); }
  void note_switch_busy(FineCycles until) { switch_free_at_ = until; }

 private:
  struct Waiter {
    const ResidentCluster* cluster;
    WarpSlot warp;
  };

  Cycles send(ClusterNetwork& to, int flits, Cycles now);
  Cycles cross_switch(int flits, Cycles now);
  ClusterNetwork& port_of(const ResidentBlock& block, int rank) {
    return block.cluster ? *block.cluster->ports[rank] : *this;
  }

  const SmConfig& sm_;
  const ClusterConfig& config_;
  Mio& mio_;
  LandingQueue& landings_;
  Completions& completions_;
  FineCycles flit_time_;
  FineCycles switch_time_;  ///< of a flit
  FineCycles switch_use_;
  FineCycles switch_free_at_;
  Server output_;
  Server input_;
  Server barrier_unit_;
  Cycles last_write_lands_;
  std::multimap<Cycles, std::shared_ptr<ResidentCluster>> openings_;
  std::vector<Waiter> waiters_;
};

}  // namespace warpsim
