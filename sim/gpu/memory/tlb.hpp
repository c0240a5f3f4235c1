#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "config/memory_config.hpp"
#include "gpu/cache/divider.hpp"
#include "gpu/memory/link.hpp"

namespace warpsim::memory {

/// One level of address translation, with least recently used entries evicted. A hit on its own is part of the
/// crossbar's latency. So is a miss that evicts nothing, as whatever wrote the data has loaded that entry on a card.
class Tlb {
 public:
  static constexpr int kMostWays = 16;

  /// `next` serves the misses, and may be null.
  Tlb(const TlbConfig& config, Hertz sm_clock, Tlb* next)
      : ways_(std::min(config.entries, kMostWays)),
        sets_(std::max(1, config.entries / kMostWays)),
        reach_bits_(std::countr_zero(static_cast<std::uint64_t>(config.reach.count() / kLineBytes))),
        hit_time_(time_of_cycles(1 / config.hits_per_cycle, sm_clock)),
        miss_time_(time_of_cycles(1 / config.misses_per_cycle, sm_clock)),
        miss_latency_(config.miss_latency),
        next_(next),
        tags_(static_cast<std::size_t>(ways_) * sets_.divisor(), kEmpty) {}

  /// Returns when the request can go on. Requests come in order of time.
  Picoseconds translate(LineAddress line, Picoseconds time) {
    if (ways_ == 0) return time;
    if (misses(line_number(line) >> reach_bits_)) {
      const Picoseconds start = std::max(time, free_at_);
      free_at_ = start + miss_time_;
      return (next_ != nullptr ? next_->translate(line, start) : start) + miss_latency_;
    }
    return time < free_at_ ? std::exchange(free_at_, free_at_ + hit_time_) : time;
  }

 private:
  static constexpr std::uint64_t kEmpty = ~std::uint64_t{0};

  /// Puts the tag first in its set, and moves those that were before it one way back.
  bool misses(std::uint64_t tag) {
    std::uint64_t carried = tag;
    for (std::uint64_t& way : std::span(tags_).subspan(sets_.divide(tag).remainder * ways_, ways_)) {
      std::swap(carried, way);
      if (carried == tag || carried == kEmpty) return false;
    }
    return true;
  }

  int ways_;
  Divider sets_;
  int reach_bits_;
  Picoseconds hit_time_;
  Picoseconds miss_time_;
  Picoseconds miss_latency_;
  Tlb* next_;
  Picoseconds free_at_;
  std::vector<std::uint64_t> tags_;
};

}  // namespace warpsim::memory
