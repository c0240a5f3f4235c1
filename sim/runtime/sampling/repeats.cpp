#include "runtime/sampling/repeats.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpsim {
namespace {

constexpr double kLargestTimeDifference = 0.02;
constexpr double kLargestWorkDifference = 0.01;
constexpr int kFirstGap = 4;
constexpr int kLongestGap = 64;

double difference(std::int64_t one, std::int64_t other) {
  return static_cast<double>(std::abs(one - other)) / static_cast<double>(std::max<std::int64_t>({one, other, 1}));
}

}  // namespace

Repeats::Key Repeats::key_of(const Launch& launch) {
  const auto& [grid, block, shared, given_cluster] = launch.shape;
  const Dim3 cluster = given_cluster.value_or(Dim3{0, 0, 0});
  const AccessWindow window = launch.access_window.value_or(AccessWindow{});
  return {launch.kernel->program().get(),
          {grid.x, grid.y, grid.z, block.x, block.y, block.z, shared.count(), launch.carve_out_percent.value_or(-1),
           cluster.x, cluster.y, cluster.z, static_cast<std::int64_t>(window.base),
           static_cast<std::int64_t>(window.bytes)},
          launch.parameters};
}

const LaunchStatistics* Repeats::stand_in(const Key& key) const {
  const auto found = series_.find(key);
  if (has_overlap_ || found == series_.end()) return nullptr;
  const Series& series = found->second;
  // A skipped launch leaves the caches alone, which would mislead a neighbour that still has to be timed.
  const bool all_are_steady = series.last_launch > last_surprise_;
  return all_are_steady && series.skips_left > 0 && series.stand_in ? &*series.stand_in : nullptr;
}

bool Repeats::is_same_work(const LaunchStatistics& earlier, std::int64_t warp_instructions) {
  return difference(earlier.total.states[WarpState::Selected], warp_instructions) <= kLargestWorkDifference;
}

void Repeats::note_skipped(const Key& key) {
  Series& series = series_.at(key);
  --series.skips_left;
  series.last_launch = ++launches_;
}

void Repeats::note_timed(const Key& key, const LaunchStatistics& statistics) {
  Series& series = series_[key];
  series.last_launch = ++launches_;
  const double change = difference(std::exchange(series.cycles, statistics.cycles).count(), statistics.cycles.count());
  if (change > kLargestTimeDifference || !is_same_work(statistics, series.warp_instructions)) {
    series.warp_instructions = statistics.total.states[WarpState::Selected];
    series.gap = series.skips_left = 0;
    series.stand_in.reset();
    last_surprise_ = launches_;
    return;
  }
  series.gap = series.skips_left = std::clamp(2 * series.gap, kFirstGap, kLongestGap);
  series.stand_in = statistics;
  series.stand_in->recording.reset();
  const double own_error = statistics.sampling ? statistics.sampling->estimated_error : 0;
  series.stand_in->sampling = {SamplingNote::Method::Repeated, 0, own_error + change};
}

}  // namespace warpsim
