#pragma once

#include <cstdint>
#include <span>

#include "warpsim/cache_policies.hpp"
#include "warpsim/units.hpp"

namespace warpsim {

/// Bit i stands for a scheduler's warp i.
using WarpSet = std::uint64_t;

struct WarpInfo {
  std::int64_t arrival = 0;  ///< counts the warps that this SM has started: smaller is older
  std::int64_t block = 0;
  int index_in_block = 0;
  std::uint32_t pc = 0;  ///< of its next instruction
  bool next_reads_global_memory = false;
  bool has_yielded = false;  ///< its last instruction had SASS's yield bit, which asks for another warp
};

/// A scheduler's warps in one cycle.
struct SchedulerView {
  Cycles now;
  WarpSet resident = 0;
  WarpSet eligible = 0;  ///< those that can issue now; never empty
  WarpSet waiting_for_memory = 0;
  WarpSet waiting_at_barrier = 0;
  std::span<const WarpInfo> warps;
};

/// Chooses the warp that issues. Each of an SM's schedulers has its own instance.
class WarpScheduler {
 public:
  static constexpr const char* kind = "warp_scheduler";
  static constexpr int kNoWarp = -1;

  struct Shape {
    int warps = 0;
  };

  virtual ~WarpScheduler() = default;

  /// An eligible warp, which then issues; or kNoWarp, to stay idle and be asked again next cycle.
  virtual int pick(const SchedulerView& view) = 0;

  virtual void on_warp_start(int /*warp*/) {}
  virtual void on_warp_exit(int /*warp*/) {}
  /// One of this scheduler's warps read a line through the L1.
  virtual void on_l1_read(int /*warp*/, const CacheAccess& /*access*/, bool /*hit*/) {}
  /// The L1 dropped a line that `warp` had brought in.
  virtual void on_l1_evict(int /*warp*/, const CacheAccess& /*inserted_by*/, bool /*reused*/) {}
};

/// The oldest and the youngest of a set that is not empty.
int oldest_warp(const SchedulerView& view, WarpSet warps);
int youngest_warp(const SchedulerView& view, WarpSet warps);
/// The first of a set that is not empty after warp `previous`, going round.
int next_warp_after(int previous, WarpSet warps);

}  // namespace warpsim
