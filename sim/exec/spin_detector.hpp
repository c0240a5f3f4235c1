#pragma once

#include <cstdint>
#include <span>

#include "exec/execution.hpp"

namespace warpsim {

/// Decides when to watch a GPU's resident blocks for a spin-wait that nothing can release. It watches one now and then,
/// and all only once that one spins, so that a long kernel pays next to nothing.
class SpinDetector {
 public:
  using Blocks = std::span<BlockExecution* const>;

  /// Counts a window, and returns whether it is time to `look`.
  bool is_due() { return --windows_left_ <= 0; }
  [[nodiscard]] bool is_watching() const { return stage_ != Stage::Resting; }
  /// Given all the resident blocks, of which no more can start. Returns whether it is proved that none will ever end.
  bool look(Blocks blocks);
  /// Drops what has been seen, for something has changed or will.
  void rest(Blocks blocks);

 private:
  enum class Stage : std::uint8_t { Resting, WatchingOne, WatchingAll };

  static constexpr std::int64_t kWindowsBetweenLooks = 16;
  static constexpr std::int64_t kFirstRest = 64;
  static constexpr std::int64_t kLongestRest = 2048;

  void watch(Blocks blocks, Stage stage);

  Stage stage_ = Stage::Resting;
  std::int64_t rest_ = kFirstRest;
  std::int64_t windows_left_ = kFirstRest;
  std::int64_t patience_ = 8;  ///< in looks
  std::int64_t looks_left_ = 0;
};

}  // namespace warpsim
