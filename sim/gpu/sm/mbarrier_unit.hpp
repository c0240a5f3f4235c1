#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "gpu/sm/cluster_network.hpp"

namespace warpsim {

/// Times mbarriers. A wait on a phase that has not ended sleeps here, with its result pending, until the phase ends or
/// the wait times out. An arrival for cp.async waits here until its warp's earlier copies have landed.
class MbarrierUnit {
 public:
  MbarrierUnit(const MbarrierConfig& config, Mio& mio, ClusterNetwork& network, Completions& completions)
      : config_(config), mio_(mio), network_(network), completions_(completions) {}

  OperationTimes issue(const Issue& issue);
  [[nodiscard]] Cycles next_event() const { return sleepers_.empty() ? Cycles::never() : sleepers_.front().time_out; }
  /// To be called whenever something has landed, too.
  void advance(Cycles now);

  /// A cp.async that a later arrival may wait for. Returns its Ticket::arrival_group.
  GroupSeries::GroupId note_copy(WarpSlot warp) { return copy_arrivals_[warp].copies.join(); }
  void note_copy_done(const Ticket& ticket, Cycles now, Cycles done);

 private:
  struct Sleeper {
    Ticket ticket;
    const ResidentBlock* block;
    MbarrierWaiter waiter;
    MbarrierWait wait;
    Cycles since;  ///< when its result would have come
    Cycles time_out;
  };

  struct CopyArrival {
    ClusterNetwork::Sender sender;
    std::shared_ptr<AsyncOperation> operation;
    Cycles earliest;
  };

  /// One warp's. Each arrival closes a group of the copies.
  struct CopyArrivals {
    GroupSeries copies;
    std::deque<CopyArrival> waiting;
  };

  void wake_sleepers(Cycles now, Cycles seen_at);
  void send_arrivals(CopyArrivals& arrivals, Cycles now);

  const MbarrierConfig& config_;
  Mio& mio_;
  ClusterNetwork& network_;
  Completions& completions_;
  std::vector<Sleeper> sleepers_;  ///< in order of their time-outs
  std::map<WarpSlot, CopyArrivals> copy_arrivals_;
};

}  // namespace warpsim
