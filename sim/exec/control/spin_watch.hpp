#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "exec/control/warp_extras.hpp"
#include "exec/launch.hpp"

namespace warpsim::exec {

/// Tries to prove that a block's warps will loop for ever while memory stays as it is. A warp does if it comes back to
/// where it was, and what has changed meanwhile, such as a count of tries, can reach no memory access, and no branch
/// but those that choose how long to sleep.
class SpinWatch {
 public:
  /// `shared` is the block's, and must outlive this.
  SpinWatch(Launch& launch, std::span<const std::byte> shared, std::size_t warps);

  /// The warp has just issued the instruction at `pc`.
  void note_issue(const Warp& warp, const WarpExtras& extras, Pc pc);

  /// `blocked` are the warps that have exited, or wait for others.
  [[nodiscard]] Spinning verdict(WarpMask blocked) const;
  /// Empty unless the warp is proved to loop.
  [[nodiscard]] std::string describe_wait(int warp) const;

  struct Step {
    Pc pc;
    LaneMask active;
    LaneMask executed;
  };

  /// A warp as it was at the start of a lap.
  struct Snapshot {
    Warp warp;
    WarpExtras extras;
    std::vector<std::uint32_t> registers;
  };

 private:
  struct Loop {
    std::optional<Snapshot> start;
    std::vector<Step> steps;
    int returns = 0;
    int laps_proved = 0;
    std::string polled;  ///< the first thing that it waits for, and where
  };

  /// A lap may start with an atomic's result still on its way, and so prove nothing by itself.
  static constexpr int kLapsToProve = 2;

  void note_access(const Warp& warp, Pc pc, Loop& loop);
  void start_lap(const Warp& warp, const WarpExtras& extras, Loop& loop) const;

  const Launch& launch_;
  std::shared_ptr<const bool> global_memory_changed_;
  std::span<const std::byte> shared_;
  std::vector<std::byte> shared_at_start_;
  std::vector<Loop> loops_;
  bool may_progress_ = false;
};

}  // namespace warpsim::exec
