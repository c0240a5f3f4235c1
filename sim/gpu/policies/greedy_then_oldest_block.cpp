#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "support/arithmetic.hpp"
#include "warpsim/policy.hpp"
#include "warpsim/warp_scheduler.hpp"

namespace warpsim {
namespace {

/// As an H100 does: one block's warps finish together, and blocks in the order in which they came.
class GreedyThenOldestBlock final : public WarpScheduler {
 public:
  GreedyThenOldestBlock(const Shape& shape, const PolicyContext& context)
      : chosen_at_(shape.warps), switches_(context.counter("warp_switches")) {}

  int pick(const SchedulerView& view) override {
    if ((current_ & view.eligible) != 0 && !view.warps[std::countr_zero(current_)].has_yielded) {
      return std::countr_zero(current_);
    }
    int chosen = kNoWarp;
    std::pair<std::int64_t, Cycles> first{std::numeric_limits<std::int64_t>::max(), {}};
    for (const int warp : SetBits(view.eligible)) {
      const WarpInfo& info = view.warps[warp];
      const std::pair rank{info.arrival - info.index_in_block, chosen_at_[warp]};
      if (rank >= first) continue;
      first = rank;
      chosen = warp;
    }
    chosen_at_[chosen] = view.now;
    if (std::exchange(current_, bit(chosen)) != bit(chosen)) ++switches_;
    return chosen;
  }

  void on_warp_exit(int warp) override { current_ &= ~bit(warp); }

 private:
  WarpSet current_ = 0;
  std::vector<Cycles> chosen_at_;
  std::int64_t& switches_;
};

}  // namespace

void register_greedy_then_oldest_block(PolicyRegistry& registry) {
  registry.add<WarpScheduler, GreedyThenOldestBlock>(
      {"greedy_then_oldest_block",
       "Stays with one warp until it stalls or yields, then takes the oldest block's ready warps in turn"});
}

}  // namespace warpsim
