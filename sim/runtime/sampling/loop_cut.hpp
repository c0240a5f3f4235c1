#pragma once

#include <cstdint>
#include <optional>

#include "runtime/sampling/progress_log.hpp"
#include "runtime/sampling/work_profile.hpp"

namespace warpsim {

/// Time that was not simulated, in cycles.
struct Estimate {
  double cycles = 0;
  double doubt = 0;
};

/// How a launch's long loops are ended early, and what that leaves out.
class LoopCut {
 public:
  /// Nothing if no limit suits the blocks, or leaves out enough. The arguments must outlive the result.
  static std::optional<LoopCut> plan(const SampleSubject& subject, const WorkProfile& profile);

  /// Finds limits for the visits that are under way, which none has passed. False if there are none worth having.
  bool fit_to(const AbridgedExecution& execution);
  [[nodiscard]] const LoopLimits& limits() const { return limits_; }

  /// Of one warp's trip round the main loop, with its share of the other loops.
  [[nodiscard]] const Issues& trip() const { return trip_; }
  /// In one trip of all a block's warps.
  [[nodiscard]] double work_of_round() const { return sum_of(trip_) * main_loop().warps; }
  /// Of the mean block that starts after the cut: what it leaves out, and what it does.
  [[nodiscard]] double later_left_out_trips() const;
  [[nodiscard]] Issues later_block() const;
  /// What a block that was under way does beyond that.
  [[nodiscard]] double extra_work_of_first_block() const;

  /// What is known of the loops before the cut.
  struct Measured {
    WorkCurve::Pace pace;
    const Stretch& stretch;
    double dram_boundness = 0;
    double l2_boundness = 0;
  };

  /// The time of the trips that were left out, of which `trips` counts those of skipped blocks too.
  [[nodiscard]] Estimate time_of(double trips, const AbridgedExecution& ended, const Measured& measured) const;

 private:
  LoopCut(const SampleSubject& subject, const WorkProfile& profile, LoopLimits limits, Issues trip);

  [[nodiscard]] const LongLoop& main_loop() const { return profile_->loops.front(); }
  [[nodiscard]] Estimate cost_of_uneven_sms(double trips, const AbridgedExecution& ended,
                                            const Measured& measured) const;
  [[nodiscard]] Estimate cost_of_last_wave(const AbridgedExecution& ended, const Measured& measured) const;

  const SampleSubject* subject_;
  const WorkProfile* profile_;
  LoopLimits limits_;
  Issues trip_;
};

}  // namespace warpsim
