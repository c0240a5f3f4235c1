#include <algorithm>
#include <vector>

#include "warpsim/block_placement.hpp"
#include "warpsim/policy.hpp"

namespace warpsim {
namespace {

/// As an H100 does. Neighbouring blocks then share a link of the crossbar, where their reads of one line merge.
class ByGpcPlacement final : public BlockPlacement {
 public:
  ByGpcPlacement(const Shape& shape, const PolicyContext& context) : drift_(context.whole_setting("drift")) {
    for (const std::vector<int>& gpc : shape.gpcs) all_sms_.insert(all_sms_.end(), gpc.begin(), gpc.end());
    lap_ = all_sms_;
  }

  void on_grid(std::int64_t blocks) override { blocks_ = blocks; }

  int place(std::int64_t block, std::span<const SmLoad> sms) override {
    if (block % std::ssize(lap_) == 0) start_lap(block);
    int chosen = -1;
    for (std::size_t step = 0, at = next_; step < lap_.size(); ++step) {
      const int sm = lap_[at];
      if (++at == lap_.size()) at = 0;
      if (!sms[sm].has_room || (chosen >= 0 && sms[sm].blocks >= sms[chosen].blocks)) continue;
      chosen = sm;
      next_ = at;
    }
    return chosen;
  }

 private:
  /// Too few blocks for every SM go to those with the lowest numbers, which are spread over all the links.
  void start_lap(std::int64_t first_block) {
    const std::int64_t sms = std::ssize(all_sms_);
    const std::int64_t blocks_left = blocks_ - first_block;
    std::ranges::rotate_copy(all_sms_, all_sms_.end() - first_block / sms * drift_ % sms, lap_.begin());
    if (blocks_left < sms) std::ranges::stable_partition(lap_, [&](int sm) { return sm < blocks_left; });
    next_ = 0;
  }

  int drift_;
  std::vector<int> all_sms_;
  std::vector<int> lap_;
  std::size_t next_ = 0;
  std::int64_t blocks_ = 0;
};

}  // namespace

void register_by_gpc_placement(PolicyRegistry& registry) {
  registry.add<BlockPlacement, ByGpcPlacement>(
      {"by_gpc",
       "The SMs with the fewest blocks take turns, all of one GPC before the next",
       {{"drift", "blocks", "How much later an SM's turn comes in each lap, so that it gets no one column of a grid", 3,
         0, 1024}}});
}

}  // namespace warpsim
