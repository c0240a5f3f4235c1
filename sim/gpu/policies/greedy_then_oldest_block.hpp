#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "support/arithmetic.hpp"
#include "warpsim/policy.hpp"
#include "warpsim/warp_scheduler.hpp"

namespace warpsim {

/// As an H100 does: one block's warps finish together, and blocks in the order in which they came.
class GreedyThenOldestBlock final : public WarpScheduler {
 public:
  GreedyThenOldestBlock(const Shape& shape, const PolicyContext& context)
      : chosen_at_(shape.warps), switches_(context.counter("warp_switches")) {}

  int pick(const SchedulerView& view) override {
    if ((current_ & view.eligible) != 0 && !view.warps[std::countr_zero(current_)].has_yielded) {
      return std::countr_zero(current_);
    }
    int chosen = std::countr_zero(view.eligible);
    for (const int warp : SetBits(view.eligible & (view.eligible - 1))) {
      chosen = rank_of(view, warp) < rank_of(view, chosen) ? warp : chosen;
    }
    chosen_at_[chosen] = view.now;
    switches_ += std::exchange(current_, bit(chosen)) != bit(chosen) ? 1 : 0;
    return chosen;
  }

  void on_warp_exit(int warp) override { current_ &= ~bit(warp); }

 private:
  __extension__ using Rank = unsigned __int128;

  /// By its block's arrival, then by when it was last chosen. One number compares without branches.
  [[nodiscard]] Rank rank_of(const SchedulerView& view, int warp) const {
    const WarpInfo& info = view.warps[warp];
    return static_cast<Rank>(info.arrival - info.index_in_block) << 64U |
           static_cast<std::uint64_t>(chosen_at_[warp].count());
  }

  WarpSet current_ = 0;
  std::vector<Cycles> chosen_at_;
  std::int64_t& switches_;
};

}  // namespace warpsim
