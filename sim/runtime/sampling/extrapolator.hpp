#pragma once

#include <deque>
#include <functional>

#include "config/gpu_config.hpp"
#include "gpu/launch_observer.hpp"
#include "runtime/sampling/epilogue.hpp"
#include "runtime/sampling/work_profile.hpp"

namespace warpsim {

/// Cuts short a launch that has the GPU to itself, once it runs at a steady rate on the mix of instructions that the
/// whole has. The rest is taken to run as the second half of the sample did, but for the epilogue of blocks too long to
/// have reached it.
class Extrapolator final : public LaunchObserver {
 public:
  /// Called when the sample has drained, to settle the results. It may make the profile's totals exact.
  using Settle = std::function<void(WorkProfile&)>;

  /// As Epilogue::record, and leaves memory as it was.
  using RecordEpilogue = std::function<std::optional<Epilogue>(const std::vector<bool>& unseen)>;

  /// `kernel` is only asked for its shape and its program, which must outlive this.
  Extrapolator(const GpuConfig& config, const KernelExecution& kernel, WorkProfile profile, Settle settle,
               RecordEpilogue record_epilogue);

  void on_start(ObservedLaunch& launch) override;
  void on_progress(ObservedLaunch& launch) override;
  Cycles on_drained(ObservedLaunch& launch, Cycles age) override;
  void on_end(ObservedLaunch& launch, LaunchStatistics& statistics) override;

  /// Whether the whole would have pushed out of the L2 what the sample has left there.
  [[nodiscard]] bool leaves_stale_cache() const { return leaves_stale_cache_; }

 private:
  bool has_enough(LaunchStatistics so_far);
  /// Given all that the launch has counted: the counts of the whole, and its cycles to the last block's end.
  LaunchStatistics extrapolate(const LaunchStatistics& drained);
  bool find_epilogue();
  /// Returns the cycles that all the waves' epilogues take.
  double add_epilogues(const LaunchStatistics& drained, LaunchStatistics& whole) const;
  [[nodiscard]] bool is_steady() const;
  [[nodiscard]] double drift() const;
  [[nodiscard]] double mix_difference() const;
  [[nodiscard]] bool awaits_write_backs() const;
  [[nodiscard]] double resident_blocks() const;
  [[nodiscard]] double block_lifetime() const;
  /// How many more stretches like the measured one the launch has to run.
  [[nodiscard]] double stretches_left() const;

  const GpuConfig& config_;
  const Program& program_;
  std::int64_t blocks_;
  WorkProfile profile_;
  Settle settle_;
  RecordEpilogue record_epilogue_;
  std::optional<Epilogue> epilogue_;  ///< once the launch is cut short
  double epilogue_share_ = 0;         ///< of the instructions
  Cycles start_overhead_;
  Cycles next_look_;
  std::optional<LaunchStatistics> whole_;  ///< once the sample has drained
  std::deque<LaunchStatistics> looks_;     ///< those of the second half of the time so far
  bool was_steady_ = false;
  bool leaves_stale_cache_ = false;
};

}  // namespace warpsim
