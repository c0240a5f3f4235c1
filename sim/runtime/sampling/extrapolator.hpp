#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "config/gpu_config.hpp"
#include "gpu/launch_observer.hpp"
#include "runtime/sampling/loop_cut.hpp"

namespace warpsim {

/// Abridges a launch that has the GPU to itself, once it runs at a steady pace. It ends long loops early, or skips
/// whole waves from the middle of the grid, or both. The rest runs to its end, so blocks' starts and ends and the last
/// wave are simulated; what was left out is added at the pace that was measured.
class Extrapolator final : public LaunchObserver {
 public:
  /// Called when an abridged launch has drained. Returns the warp instructions of the whole, if it has come to know
  /// them.
  using Settle = std::function<std::optional<std::int64_t>()>;

  /// The references must outlive this.
  Extrapolator(const GpuConfig& config, const WorkProfile& profile, std::optional<LoopCut> loop_cut,
               AbridgedExecution& execution, Settle settle);

  void on_start(ObservedLaunch& launch) override;
  void on_progress(ObservedLaunch& launch) override;
  Cycles on_drained(ObservedLaunch& launch, Cycles age) override;
  void on_end(ObservedLaunch& launch, LaunchStatistics& statistics) override;

 private:
  /// A pace that has held, and what was counted meanwhile.
  struct Steady {
    WorkCurve::Pace pace;
    Stretch stretch;
  };

  [[nodiscard]] Look look_at(ObservedLaunch& launch) const;
  void consider(ObservedLaunch& launch);
  /// Of work with this mix that recurs with this period.
  std::optional<Steady> find_steady(const Issues& mix, double period, int least_periods, double not_before);
  void cut_loops(ObservedLaunch& launch);
  void skip_waves(ObservedLaunch& launch);
  void watch_short_waves(ObservedLaunch& launch);

  // These add their counts to `whole`.
  Estimate add_trips(LaunchStatistics& whole) const;
  Estimate add_waves(LaunchStatistics& whole, std::optional<std::int64_t> instructions) const;
  /// What the launch spends outside its long loops, if they have been cut.
  [[nodiscard]] double turnover_cycles(Cycles simulated, double skipped_waves) const;
  [[nodiscard]] LaunchStatistics extrapolate(const LaunchStatistics& drained) const;

  [[nodiscard]] double whole_work() const;

  const GpuConfig& config_;
  const WorkProfile& profile_;
  std::optional<LoopCut> loop_cut_;  ///< while it may be made, and once it has been
  AbridgedExecution& execution_;
  Settle settle_;

  Cycles start_overhead_;
  Cycles next_look_;
  WorkCurve curve_;
  std::deque<Look> looks_;     ///< those of the second half of the time so far
  std::vector<double> paces_;  ///< at each look
  bool was_steady_ = false;

  std::optional<Steady> loops_;
  std::optional<Steady> waves_;
  std::int64_t skipped_blocks_ = 0;
  /// After a cut of the loops: the work at which the second wave starts, and that of each wave from then on.
  double first_wave_work_ = 0;
  double short_wave_work_ = 0;
  std::optional<LaunchStatistics> whole_;  ///< once the launch has drained
};

}  // namespace warpsim
