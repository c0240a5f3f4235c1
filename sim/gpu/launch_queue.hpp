#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "gpu/launch_options.hpp"
#include "gpu/plan/kernel_plan.hpp"

namespace warpsim {

struct QueuedLaunch {
  LaunchId id = 0;
  KernelExecution* kernel = nullptr;
  std::shared_ptr<const KernelPlan> plan;
  Occupancy occupancy;
  Picoseconds start;
  LaunchOptions options;
};

/// The launches that a GPU has been given and has not begun. Each waits for its time, and a dependent launch for its
/// primary's leave too.
class LaunchQueue {
 public:
  void add(QueuedLaunch launch);
  [[nodiscard]] bool holds_dependent_of(LaunchId primary) const { return held_.contains(primary); }
  /// They may begin from `time` on.
  void release_dependents_of(LaunchId primary, Picoseconds time);
  void note_end(LaunchId launch, Picoseconds time);

  [[nodiscard]] bool is_empty() const { return by_start_.empty() && held_.empty(); }
  [[nodiscard]] Picoseconds next_start() const {
    return by_start_.empty() ? Picoseconds::never() : by_start_.front().start;
  }
  /// The most urgent of those that may begin by `now`, of which there is at least one; among equals the earliest.
  QueuedLaunch take_next(Picoseconds now);
  std::list<QueuedLaunch> take_all();

 private:
  void schedule(QueuedLaunch launch);

  std::list<QueuedLaunch> by_start_;
  std::multimap<LaunchId, QueuedLaunch> held_;  ///< by primary
  std::set<LaunchId> unfinished_;               ///< here or on the GPU
};

}  // namespace warpsim
