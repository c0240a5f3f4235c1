#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "gpu/sm/sm.hpp"
#include "warpsim/block_placement.hpp"

namespace warpsim {

/// Hands blocks to SMs that have room for them, at a finite rate. It serves one launch at a time: the most urgent
/// of those that have blocks to start, and among equals the first. No other's blocks pass those that wait for room.
/// A cluster's blocks start together, once one GPC has an SM with room for each.
class BlockDispatcher {
 public:
  BlockDispatcher(const GpuConfig& config, const PolicyRegistry& policies, PolicyCounters& counters);

  /// Its first block can start at `from`.
  void add(RunningLaunch& launch, Cycles from, int priority);
  /// Takes note of the blocks that ended in the last window, and empties the list.
  void collect(std::vector<BlockEvent>& finished_blocks);
  /// Appends the blocks that start before `end`, in order of time. No block that ends from now on makes room for them.
  void dispatch(Cycles end, std::vector<BlockEvent>& arrivals);
  /// These two are of the launch that it serves now.
  [[nodiscard]] std::int64_t waiting_blocks() const;
  void pass_over(std::int64_t blocks);
  /// The launch has ended, so all the room that it had is free.
  void forget(const RunningLaunch& launch, Cycles now);

  [[nodiscard]] bool has_blocks() const { return !queue_.empty() || !starting_.empty(); }
  [[nodiscard]] Cycles next_event() const;

 private:
  /// An amount of what blocks compete for.
  struct Resources {
    int block_slots = 0;
    int warps = 0;
    std::int64_t registers = 0;
    std::int64_t scalar_registers = 0;
    Bytes shared;
    int barriers = 0;
  };

  struct Grid {
    RunningLaunch* launch = nullptr;
    Cycles from;
    int priority = 0;
    Resources block;
    std::int64_t next_block = 0;  ///< in the order of LaunchShape::block_at
  };

  struct Vacancy {
    Cycles from;
    int sm = 0;
    LaunchSlot launch_slot = 0;
    Resources block;
  };

  [[nodiscard]] Resources demand_of(const RunningLaunch& launch) const;
  void enqueue_started(Cycles now);
  [[nodiscard]] bool can_place_head() const;
  void place_block(Cycles now, std::vector<BlockEvent>& arrivals);
  void place_cluster(Cycles now, std::vector<BlockEvent>& arrivals);
  [[nodiscard]] std::vector<int> least_loaded_of(const std::vector<int>& gpc, int count) const;
  BlockEvent take_room(int sm, Cycles at);
  [[nodiscard]] bool head_fits_on(int sm) const;
  void change_use(int sm, LaunchSlot launch_slot, const Resources& block, int blocks);
  void reassess(int sm);
  void reassess_all();

  const GpuConfig& config_;
  std::vector<std::vector<int>> gpcs_;
  std::unique_ptr<BlockPlacement> placement_;
  const RunningLaunch* placed_last_ = nullptr;  ///< only compared
  FineCycles interval_;
  Server port_;
  std::deque<Grid> starting_;      ///< before their first block can start, in order of that
  std::deque<Grid> queue_;         ///< in the order in which they are served
  std::deque<Vacancy> vacancies_;  ///< in order of time
  Cycles last_change_;             ///< no block starts before this
  std::vector<Resources> used_;
  std::vector<Bytes> carve_outs_;
  std::vector<SmLoad> loads_;
  std::vector<std::vector<int>> blocks_by_launch_;  ///< then by SM
  int sms_with_room_ = 0;
  std::size_t next_gpc_ = 0;
};

}  // namespace warpsim
