#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "warpsim/units.hpp"

namespace warpsim {

/// 256ths of a cycle, so that rates need not divide a warp evenly.
using FineCycles = Quantity<struct FineCycleUnit>;
inline constexpr int kFineCycleBits = 8;

constexpr FineCycles fine(Cycles cycles) { return FineCycles(cycles.count() << kFineCycleBits); }
constexpr Cycles whole(FineCycles time) { return Cycles(time.count() >> kFineCycleBits); }
constexpr double in_cycles(FineCycles time) { return time.real() / (1 << kFineCycleBits); }
/// Rounded up, so that a unit never beats its peak.
inline FineCycles fine_cycles(double cycles) {
  return FineCycles(static_cast<std::int64_t>(std::ceil(cycles * (1 << kFineCycleBits))));
}

/// Rounded up, so that a link never beats its peak.
inline Picoseconds time_to_move(Bytes size, double bytes_per_second) {
  return Picoseconds(static_cast<std::int64_t>(std::ceil(size.real() * 1e12 / bytes_per_second)));
}

/// A unit that serves one job at a time, in the order asked. Reserving it replaces an event for each job.
class Server {
 public:
  /// Returns the cycle in which the job starts.
  Cycles reserve(Cycles earliest, FineCycles duration) {
    const FineCycles start = std::max(free_at_, fine(earliest));
    free_at_ = start + duration;
    return whole(start);
  }

  /// The first cycle in which another job could start.
  [[nodiscard]] Cycles free_at() const { return whole(free_at_); }

 private:
  FineCycles free_at_;
};

}  // namespace warpsim
