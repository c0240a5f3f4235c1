#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "gpu/launch_statistics.hpp"
#include "workload/operations.hpp"

namespace warpsim {

/// Finds the launches of one GPU that take the same time again and again, so that most need not be timed.
class Repeats {
 public:
  /// A launch repeats another if it has the same kernel, shape, preferred carve-out, window and arguments.
  using Key = std::tuple<const Program*, std::array<std::int64_t, 13>, std::vector<std::byte>>;
  static Key key_of(const Launch& launch);

  /// The earlier launch that can stand for this one, if it does the same work; null if this one must be timed.
  [[nodiscard]] const LaunchStatistics* stand_in(const Key& key) const;
  static bool is_same_work(const LaunchStatistics& earlier, std::int64_t warp_instructions);

  void note_skipped(const Key& key);
  void note_timed(const Key& key, const LaunchStatistics& statistics);
  /// Launches that overlap slow each other in ways that do not repeat.
  void note_overlap() { has_overlap_ = true; }

 private:
  struct Series {
    Cycles cycles;
    std::int64_t warp_instructions = 0;
    std::int64_t last_launch = 0;
    int gap = 0;  ///< between timed launches
    int skips_left = 0;
    std::optional<LaunchStatistics> stand_in;
  };

  std::map<Key, Series> series_;
  std::int64_t launches_ = 0;
  std::int64_t last_surprise_ = 0;
  bool has_overlap_ = false;
};

}  // namespace warpsim
