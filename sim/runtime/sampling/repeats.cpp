#include "runtime/sampling/repeats.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "engine/clock.hpp"

namespace warpsim {
namespace {

/// Two timed launches that are this near have settled. A series that never does so is taken as it is after a few.
constexpr double kSettledDifference = 0.02;
constexpr std::size_t kMostRunsToSettle = 4;
/// So long a launch hardly feels whether its code is in the caches, and its first time stands.
constexpr Cycles kLongLaunch{50'000};
/// Equal work in other buffers meets other banks and slices.
constexpr double kPlacementError = 0.015;

constexpr int kFirstGap = 16;
constexpr int kGapGrowth = 4;
constexpr int kLongestGap = 256;

constexpr double kLargestWarmthDifference = 0.1;
/// A launch that brings in less than this pushes out too little to feel what is dirty.
constexpr double kFewBytes = 1 << 20;

constexpr std::size_t kMostSeriesInFamily = 32;
/// Their counters take about 100 MB.
constexpr std::size_t kMostKeptInstructions = 400'000;

/// A scattered access brings in a sector.
constexpr double kBytesForEachAccessed = 2;

double bytes_of(const AccessExtent& extent) {
  return std::min(static_cast<double>(extent.end - extent.begin), extent.accessed_bytes * kBytesForEachAccessed);
}

Rows rows_of(const AccessExtent& extent, const Pointers& pointers) {
  const DeviceAddress address = pointers.address_of(extent.argument, extent.begin);
  const auto span = static_cast<std::uint64_t>(extent.end - extent.begin);
  const auto lines = ceil_div<std::uint64_t>(std::llround(bytes_of(extent)), kLineBytes);
  if (lines * kLineBytes >= span) return {address, span};
  return {address, kLineBytes, span / lines, lines};
}

bool has_same_steering(const Repeats::Series& series, const Pointers& pointers) {
  if (series.steering.depends_on_data) return false;
  const std::vector<bool>& steers = series.steering.parameter_words;
  const std::vector<std::byte>& parameters = pointers.placeless_parameters();
  for (std::size_t at = 0; at < std::min(parameters.size(), 4 * steers.size()); ++at) {
    if (steers[at / 4] && parameters[at] != series.parameters[at]) return false;
  }
  return true;
}

Steering steering_of_executed(const Program& program, const LaunchStatistics& statistics) {
  SteeringQuestion question;
  for (const InstructionCounters& counters : statistics.instructions) {
    question.executed.push_back(counters.executed_lanes > 0);
  }
  return find_steering(program, question);
}

/// How far the times lie from the latest, as a share of it. The first is left out if it can be, as its code was cold.
double scatter_of_times(const std::vector<double>& cycles) {
  double farthest = 0;
  for (std::size_t run = cycles.size() > 2 ? 1 : 0; run < cycles.size(); ++run) {
    farthest = std::max(farthest, std::abs(cycles[run] / cycles.back() - 1));
  }
  return farthest;
}

}  // namespace

std::vector<Footprint> footprints_of(std::vector<AccessExtent> extents, const Pointers& pointers) {
  // What is small is read throughout, and what is written comes last.
  std::ranges::stable_sort(extents, {},
                           [](const AccessExtent& extent) { return std::pair(extent.is_written, -bytes_of(extent)); });
  std::vector<Footprint> footprints;
  for (const AccessExtent& extent : extents) {
    Footprint& footprint = footprints.emplace_back();
    (extent.is_written ? footprint.written : footprint.read) = rows_of(extent, pointers);
  }
  return footprints;
}

std::vector<double> Repeats::warmth_of(const std::vector<AccessExtent>& extents, const Pointers& pointers) const {
  std::vector<double> warmth;
  warmth.reserve(extents.size());
  for (const AccessExtent& extent : extents) {
    // A store does not wait for its line.
    const bool matters = !extent.is_written || bytes_of(extent) >= kFewBytes;
    warmth.push_back(matters ? history_.warmth_of(rows_of(extent, pointers)) : 0);
  }
  return warmth;
}

bool Repeats::finds_l2_alike(const Series& series, const Pointers& pointers) const {
  const auto is_near = [](double one, double other) { return std::abs(one - other) <= kLargestWarmthDifference; };
  const std::vector<AccessExtent>& extents = series.identity.extents;
  const double bytes = std::transform_reduce(extents.begin(), extents.end(), 0.0, std::plus(), bytes_of);
  return (bytes < kFewBytes || is_near(series.dirty_share, history_.dirty_share())) &&
         std::ranges::equal(series.warmth, warmth_of(extents, pointers), is_near);
}

std::optional<std::int64_t> Repeats::instructions_of(const LaunchIdentity& identity) const {
  const auto found = families_.find(identity.outline);
  if (found == families_.end()) return std::nullopt;
  return found->second.series.front().latest.total.states[WarpState::Selected];
}

Repeats::Series* Repeats::find(const LaunchIdentity& identity, const Pointers& pointers) {
  const auto found = families_.find(identity.outline);
  if (found == families_.end()) return nullptr;
  Family& family = found->second;
  family.last_use = ++uses_;
  for (auto series = family.series.begin(); series != family.series.end(); ++series) {
    const bool has_same_digest = identity.digest && identity.digest == series->identity.digest;
    if (has_same_digest) family.vain_digests = 0;
    if ((!has_same_digest && !has_same_steering(*series, pointers)) || !finds_l2_alike(*series, pointers)) continue;
    family.series.splice(family.series.begin(), family.series, series);
    return &*series;
  }
  return nullptr;
}

bool Repeats::wants_digest(const LaunchIdentity& identity, const Pointers& pointers) {
  const auto found = families_.find(identity.outline);
  if (found == families_.end()) return false;
  Family& family = found->second;
  if (std::ranges::any_of(family.series, [&](const Series& series) { return has_same_steering(series, pointers); })) {
    return false;
  }
  // Twice in a row, since it takes two to agree.
  const unsigned tries = family.vain_digests++;
  return tries <= 2 || std::has_single_bit(tries) || std::has_single_bit(tries - 1);
}

LaunchStatistics Repeats::skip(Series& series, bool has_waived_data) const {
  --series.skips_left;
  LaunchStatistics statistics = series.latest;
  const double own_error = statistics.sampling ? statistics.sampling->estimated_error : 0;
  // One of the two launches may have met a refresh of DRAM, and the other not.
  const double refresh_cycles = Clock(statistics.sm_clock).cycle_at(dram_refresh_).real();
  const double refresh = statistics.memory.dram_read > Bytes(0) ? refresh_cycles / statistics.cycles.real() : 0;
  statistics.sampling = {SamplingNote::Method::Repeated, 0,
                         std::hypot(own_error, scatter_of_times(series.cycles), std::max(kPlacementError, refresh))};
  statistics.sampling->waived_data_share = has_waived_data ? 1 : 0;
  return statistics;
}

const Repeats::Series& Repeats::note_timed(const LaunchIdentity& identity, const Pointers& pointers,
                                           const Program& program, const LaunchStatistics& statistics) {
  while (kept_instructions_ > kMostKeptInstructions) forget_oldest();
  Series* series = find(identity, pointers);
  if (series == nullptr) {
    Family& family = families_[identity.outline];
    family.last_use = ++uses_;
    if (family.series.size() == kMostSeriesInFamily) {
      family.series.pop_back();
    } else {
      kept_instructions_ += statistics.instructions.size();
    }
    series = &family.series.emplace_front(Series{identity, pointers.placeless_parameters(),
                                                 steering_of_executed(program, statistics),
                                                 warmth_of(identity.extents, pointers), history_.dirty_share()});
  }
  const double cycles = statistics.cycles.real();
  const bool agrees = series->cycles.empty() ? statistics.cycles >= kLongLaunch
                                             : std::abs(series->cycles.back() / cycles - 1) <= kSettledDifference;
  if (series->cycles.size() == kMostRunsToSettle) series->cycles.erase(series->cycles.begin());
  series->cycles.push_back(cycles);
  series->latest = statistics;
  series->latest.recording.reset();
  if (agrees) {
    series->gap = std::clamp(kGapGrowth * series->gap, kFirstGap, kLongestGap);
  } else if (series->gap > 0 || series->cycles.size() == kMostRunsToSettle) {
    series->gap = std::max(series->gap / 2, kFirstGap / 4);
  }
  series->skips_left = series->gap;
  return *series;
}

void Repeats::forget_oldest() {
  const auto oldest = std::ranges::min_element(families_, {}, [](const auto& entry) { return entry.second.last_use; });
  for (const Series& series : oldest->second.series) kept_instructions_ -= series.latest.instructions.size();
  families_.erase(oldest);
}

}  // namespace warpsim
