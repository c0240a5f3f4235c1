#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "gpu/cache/scramble.hpp"
#include "warpsim/cache_policies.hpp"
#include "warpsim/policy.hpp"

namespace warpsim {

/// A set of up to 16 ways keeps their order in one word, four bits a way and the newest lowest. A wider one keeps
/// the time of each way's last use.
class LeastRecentlyUsed final : public CacheReplacement {
 public:
  LeastRecentlyUsed(const CacheShape& shape, const PolicyContext& context)
      : ways_(shape.ways), candidates_(std::min(shape.ways, context.whole_setting("candidates"))) {
    if (packed()) {
      orders_.assign(shape.sets, 0xFEDCBA9876543210);
    } else {
      last_uses_.resize(static_cast<std::size_t>(shape.sets) * ways_);
    }
  }

  void on_hit(int set, int way, const CacheAccess& /*access*/) override { use(set, way); }
  void on_insert(int set, int way, const CacheAccess& /*access*/) override { use(set, way); }

  void prefetch_state(int set) const override {
    if (packed()) __builtin_prefetch(&orders_[set]);
  }

  int victim(int set, const CacheAccess& /*access*/) override {
    const int older = candidates_ == 1 ? 0 : hash_below(++draws_, candidates_);
    if (packed()) return static_cast<int>(orders_[set] >> (4 * (ways_ - 1 - older)) & 0xF);
    return way_by_last_use(set, older);
  }

 private:
  [[nodiscard]] int way_by_last_use(int set, int older) const;
  [[nodiscard]] bool packed() const { return ways_ <= 16; }

  void use(int set, int way) {
    if (packed()) {
      orders_[set] = moved_to_front(orders_[set], way);
    } else {
      last_uses_[set * ways_ + way] = ++uses_;
    }
  }

  static std::uint64_t moved_to_front(std::uint64_t order, std::uint64_t way) {
    constexpr std::uint64_t kEveryDigit = 0x1111111111111111;
    const std::uint64_t difference = order ^ (way * kEveryDigit);
    const int top_bit_of_match = std::countr_zero((difference - kEveryDigit) & ~difference & (8 * kEveryDigit));
    const std::uint64_t moving = ~std::uint64_t{0} >> (63 - top_bit_of_match);
    return (order & ~moving) | (order << 4 & moving) | way;
  }

  int ways_;
  int candidates_;
  std::uint64_t draws_ = 0;
  std::vector<std::uint64_t> orders_;
  std::vector<std::int64_t> last_uses_;
  std::int64_t uses_ = 0;
};

}  // namespace warpsim
