#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "gpu/launch_statistics.hpp"
#include "runtime/sampling/work_profile.hpp"

namespace warpsim {

/// When a launch had done how much work.
class WorkCurve {
 public:
  struct Pace {
    double cycles_per_work = 0;
    double drift = 0;  ///< between the two halves that were measured, as a share
  };

  void add(Cycles age, double work);
  [[nodiscard]] double work() const { return points_.empty() ? 0 : points_.back().work; }

  /// Blocks and loops that keep in step make the work come in bursts. These average the time over whole periods of
  /// work, so that it does not matter where in a burst they begin.
  [[nodiscard]] double cycles_per_work(double from, double period) const;
  /// Over the latest three quarters, if at least `least_periods` fit into each of them.
  [[nodiscard]] std::optional<Pace> latest_pace(double period, int least_periods, double not_before) const;

 private:
  struct Point {
    double cycles = 0;
    double work = 0;
  };

  [[nodiscard]] double cycles_at(double work) const;
  [[nodiscard]] double mean_cycles(double from, double length) const;

  std::vector<Point> points_;
};

/// What a launch had counted at one moment.
struct Look {
  LaunchStatistics counts;
  double work = 0;
  std::vector<double> work_by_sm;
};

/// What a launch counted between two looks.
class Stretch {
 public:
  Stretch(const Look& from, const Look& to);

  /// `cycles` is its length.
  [[nodiscard]] const LaunchStatistics& counts() const { return growth_.counts; }
  [[nodiscard]] double work() const { return growth_.work; }
  [[nodiscard]] double work_on(std::size_t sm) const { return growth_.work_by_sm[sm]; }
  /// The share of `issues` that it has no match for.
  [[nodiscard]] double mix_difference(const Issues& issues) const;
  /// What `issues`, so many times over, would count if they ran as it did.
  [[nodiscard]] LaunchStatistics counts_for(Issues issues, double times, const Program& program) const;

 private:
  Look growth_;
};

}  // namespace warpsim
