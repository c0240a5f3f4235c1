#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "exec/warp.hpp"

namespace warpsim::exec {

/// Where the lanes of a divergent warp are, and their reconvergence. One path runs, as Warp::active, until it waits,
/// yields or exits; the others are kept here. Every method leaves Warp::active and Warp::next_pc naming the path that
/// runs next.
///
/// Convergence barriers follow US patent 10,067,768 (Diamos and others): one opens when each lane that joined it has
/// arrived, left, exited or yielded.
class SimtStack {
 public:
  static constexpr int kConvergenceBarriers = 16;

  void reset(LaneMask threads);
  [[nodiscard]] LaneMask alive() const { return alive_; }
  [[nodiscard]] bool is_diverged() const { return !parked_.empty(); }
  [[nodiscard]] bool has_runnable_path() const {
    return std::ranges::any_of(parked_, [](const Path& path) { return path.state <= State::Yielded; });
  }
  [[nodiscard]] LaneMask& members(int barrier) { return members_[barrier]; }

  /// Sends some of the active lanes to `target`. Those that stay run first.
  void branch(Warp& warp, LaneMask lanes, Pc target) {
    if (lanes == warp.active) {
      warp.next_pc = target;
    } else if (lanes != 0) {
      park(warp, {lanes, target});
    }
  }

  /// The executed lanes wait at a convergence barrier.
  void converge(Warp& warp, int barrier);
  void leave(Warp& warp, int barrier, LaneMask lanes);
  /// Some active lanes wait for all of `group`. Call `settle` after the last. Given `after_collective`, lanes that
  /// come from different places all run one copy of the code up to end_collective, then each goes on from there.
  void await_group(Warp& warp, LaneMask lanes, LaneMask group, std::optional<Pc> after_collective);
  void end_collective(Warp& warp);
  /// The active lanes wait for the rest of the warp, which then arrives at the block's barrier as one.
  void await_block_barrier(Warp& warp);
  void yield(Warp& warp);
  void exit(Warp& warp, LaneMask lanes);
  /// Wakes the lanes whose wait is over and, if none is active, chooses a path.
  void settle(Warp& warp);

  [[nodiscard]] std::string describe_wait() const;
  bool operator==(const SimtStack&) const = default;

 private:
  enum class State : std::uint8_t { Ready, Yielded, AtConvergence, AtGroup, AtBlockBarrier };

  struct Path {
    LaneMask lanes = 0;
    Pc pc = 0;
    State state = State::Ready;
    int barrier = 0;
    LaneMask group = 0;
    std::optional<Pc> after_collective{};

    bool operator==(const Path&) const = default;
  };

  void park(Warp& warp, const Path& path) {
    parked_.push_back(path);
    warp.active &= ~path.lanes;
  }

  template <class Condition>
  [[nodiscard]] LaneMask lanes_where(Condition condition) const;
  /// Makes the paths that hold any of `lanes` ready, as one path for each place.
  void wake(LaneMask lanes);
  bool open_convergence_barrier();
  bool release_group();
  void begin_collective(LaneMask lanes);
  bool resume(Warp& warp);
  void choose(Warp& warp);

  LaneMask alive_ = 0;
  std::vector<Path> parked_;
  std::array<LaneMask, kConvergenceBarriers> members_{};
  /// Where the lanes that are inside a collective go after it.
  std::vector<Path> collective_returns_;
};

}  // namespace warpsim::exec
