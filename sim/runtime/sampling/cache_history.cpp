#include "runtime/sampling/cache_history.hpp"

#include <algorithm>
#include <utility>

namespace warpsim {
namespace {

/// In sizes of the L2. Every line outlives the first, and none the second.
constexpr double kSafeDistance = 0.25;
constexpr double kFatalDistance = 1.25;
constexpr std::size_t kMostUses = 4096;

std::uint64_t end_of(const Rows& rows) { return rows.address + (rows.count - 1) * rows.pitch + rows.width; }

}  // namespace

void CacheHistory::note(const Footprint& footprint) {
  const double weight = footprint.agent == Footprint::Agent::Sms          ? 1
                        : footprint.agent == Footprint::Agent::CopyEngine ? 0.5
                                                                          : 0;
  add(footprint.read, false, weight);
  add(footprint.written, true, weight);
}

void CacheHistory::add(const Rows& rows, bool is_written, double weight) {
  if (rows.width == 0 || l2_size_ == 0) return;
  const double density =
      static_cast<double>(rows.width * rows.count) / static_cast<double>(end_of(rows) - rows.address);
  const Use latest{rows.address, end_of(rows), std::min(density, 1.0), is_written, weight};
  double later_bytes = latest.bytes();
  for (const Use& use : std::exchange(uses_, {latest})) {
    if (later_bytes >= kFatalDistance * l2_size_ || uses_.size() >= kMostUses) break;
    Use after = use;
    after.begin = std::max(use.begin, latest.end);
    Use before = use;
    before.end = std::min(use.end, latest.begin);
    // Reading does not clean a line.
    if (use.is_written && use.begin <= latest.begin && latest.end <= use.end) uses_.front().is_written = true;
    for (const Use& part : {after, before}) {
      if (part.begin >= part.end) continue;
      uses_.push_back(part);
      later_bytes += part.bytes();
    }
  }
}

double CacheHistory::survival(double later_bytes) const {
  return std::clamp((kFatalDistance - later_bytes / l2_size_) / (kFatalDistance - kSafeDistance), 0.0, 1.0);
}

double CacheHistory::warmth_of(const Rows& rows) const {
  constexpr int kSteps = 16;
  const std::uint64_t end = end_of(rows);
  double warm = 0;
  double later_bytes = 0;
  for (const Use& use : uses_) {
    const std::uint64_t first = std::max(use.begin, rows.address);
    const std::uint64_t last = std::min(use.end, end);
    // A range is taken to have been gone through from its start to its end.
    for (int step = 0; first < last && step < kSteps; ++step) {
      const double part = static_cast<double>(last - first) / kSteps * use.density;
      warm += part * use.weight *
              survival(later_bytes + static_cast<double>(use.end - last) * use.density + (step + 0.5) * part);
    }
    later_bytes += use.bytes();
  }
  return warm / static_cast<double>(end - rows.address);
}

double CacheHistory::dirty_share() const {
  double dirty = 0;
  double room = l2_size_;
  for (const Use& use : uses_) {
    const double kept = std::min(use.bytes(), room);
    dirty += use.is_written ? kept * use.weight : 0;
    room -= kept;
  }
  return dirty == 0 ? 0 : dirty / l2_size_;
}

}  // namespace warpsim
