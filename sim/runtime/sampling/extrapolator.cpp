#include "runtime/sampling/extrapolator.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "runtime/sampling/memory_pressure.hpp"

namespace warpsim {
namespace {

constexpr Cycles kFirstLook{2000};
constexpr int kLooksPerDoubling = 6;
/// A pace is steady if it drifts by less than the first, or twice running by less than the second.
constexpr double kSlightDrift = 0.005;
constexpr double kLargestDrift = 0.03;
constexpr std::size_t kPacesCompared = 3;
constexpr double kLargestMixDifference = 0.1;
/// A sample is at least this share of the launch, or this much effort, which takes a second or so.
constexpr double kLeastShare = 0.03;
constexpr double kAmpleEffort = 2e6;
/// Past this share, too little is left to save to be worth any error.
constexpr double kLargestShare = 0.5;

/// A pipeline runs ahead in its first trips.
constexpr int kUnsteadyTrips = 2;
constexpr int kLeastTripsCompared = 2;
/// After the first wave, to time one whose loops are short.
constexpr std::int64_t kShortWavesTimed = 1;

/// The pace of waves may be off by the first, and by the second over the number of them that were seen.
constexpr double kWavePaceDoubt = 0.01;
constexpr double kDoubtOfOneWave = 0.06;
/// Short waves keep in step, and the memory system's queues grow, for longer than a few of them take.
constexpr Cycles kLeastTimeForWaves{16'000};
/// Short blocks overlap their starts and ends otherwise than whole ones do.
constexpr double kTurnoverDoubt = 0.25;

double instructions_of(const LaunchStatistics& counts) {
  return static_cast<double>(counts.total.states[WarpState::Selected]);
}

}  // namespace

Extrapolator::Extrapolator(const GpuConfig& config, const WorkProfile& profile, std::optional<LoopCut> loop_cut,
                           AbridgedExecution& execution, Settle settle)
    : config_(config),
      profile_(profile),
      loop_cut_(std::move(loop_cut)),
      execution_(execution),
      settle_(std::move(settle)) {}

void Extrapolator::on_start(ObservedLaunch& launch) {
  start_overhead_ = launch.start_overhead();
  next_look_ = start_overhead_ + kFirstLook;
}

void Extrapolator::on_progress(ObservedLaunch& launch) {
  if (launch.has_shared_gpu() || whole_) return;
  std::int64_t work = 0;
  for (const AbridgedExecution::SmProgress& sm : execution_.sms()) work += sm.work;
  curve_.add(launch.age(), static_cast<double>(work));
  if (launch.age() >= next_look_) consider(launch);
  if (loops_ && skipped_blocks_ > 0 && !waves_) watch_short_waves(launch);
}

Cycles Extrapolator::on_drained(ObservedLaunch& launch, Cycles age) {
  next_look_ = Cycles::never();
  if (!launch.is_cut_short()) return age;
  // Blocks that do less than the probed ones may never have got so far.
  if (skipped_blocks_ > 0 && !waves_) {
    const Stretch stretch(looks_.front(), look_at(launch));
    waves_ = {{stretch.counts().cycles.real() / stretch.work(), 1}, stretch};
  }
  LaunchStatistics drained = launch.counts();
  drained.cycles = age;
  whole_ = extrapolate(drained);
  return std::max(age, whole_->cycles);
}

void Extrapolator::on_end(ObservedLaunch& /*launch*/, LaunchStatistics& statistics) {
  if (!whole_ || statistics.partial) return;
  whole_->recording = std::move(statistics.recording);
  statistics = *whole_;
}

Look Extrapolator::look_at(ObservedLaunch& launch) const {
  Look look{launch.counts(), curve_.work(), {}};
  for (const AbridgedExecution::SmProgress& sm : execution_.sms())
    look.work_by_sm.push_back(static_cast<double>(sm.work));
  return look;
}

double Extrapolator::whole_work() const {
  return sum_of(profile_.issues) * static_cast<double>(execution_.shape().grid.volume());
}

void Extrapolator::consider(ObservedLaunch& launch) {
  if (loop_cut_ && std::ranges::any_of(execution_.sms(), &AbridgedExecution::SmProgress::has_left_loop)) {
    loop_cut_.reset();
    was_steady_ = false;
  }
  if (curve_.work() > kLargestShare * whole_work() || (!loop_cut_ && !profile_.can_skip_blocks)) {
    next_look_ = Cycles::never();
    return;
  }
  const double running = (launch.age() - start_overhead_).real();
  next_look_ = start_overhead_ + Cycles(std::llround(running * std::exp2(1.0 / kLooksPerDoubling)));
  if (looks_.size() > kLooksPerDoubling) looks_.pop_front();
  looks_.push_back(look_at(launch));
  if (looks_.size() > kLooksPerDoubling / 2) loop_cut_ ? cut_loops(launch) : skip_waves(launch);
  if (launch.is_cut_short()) next_look_ = Cycles::never();
}

std::optional<Extrapolator::Steady> Extrapolator::find_steady(const Issues& mix, double period, int least_periods,
                                                              double not_before) {
  std::optional<WorkCurve::Pace> pace = curve_.latest_pace(period, least_periods, not_before);
  const Stretch stretch(looks_.front(), looks_.back());
  if (!pace || stretch.work() <= 0) return std::nullopt;
  // A pace may swing from half to half, and yet hold over both.
  paces_.push_back(pace->cycles_per_work);
  if (loop_cut_ && paces_.size() >= kPacesCompared) {
    const auto [least, most] = std::ranges::minmax(std::span(paces_).last(kPacesCompared));
    pace->drift = std::min(pace->drift, std::max(most / least - 1, 2 * kSlightDrift));
  }
  const double stretches_left = (whole_work() - curve_.work()) / stretch.work();
  const bool is_steady = pace->drift <= kLargestDrift && stretch.mix_difference(mix) <= kLargestMixDifference &&
                         !awaits_write_backs(config_.memory, looks_.front().counts, stretch, stretches_left);
  const bool is_sure = (std::exchange(was_steady_, is_steady) || pace->drift <= kSlightDrift) && is_steady;
  const bool is_enough = curve_.work() / whole_work() >= std::min(kLeastShare, kAmpleEffort / profile_.effort);
  return is_sure && is_enough ? std::optional(Steady{*pace, stretch}) : std::nullopt;
}

void Extrapolator::cut_loops(ObservedLaunch& launch) {
  const std::int64_t resident = execution_.resident_blocks();
  const double round = loop_cut_->work_of_round() * static_cast<double>(resident);
  std::optional<Steady> steady = find_steady(loop_cut_->trip(), round, kLeastTripsCompared, kUnsteadyTrips * round);
  if (!steady) return;
  if (!loop_cut_->fit_to(execution_)) return loop_cut_.reset();
  loops_ = std::move(steady);
  execution_.shorten(loop_cut_->limits());
  if (profile_.has_like_blocks) {
    skipped_blocks_ = std::max<std::int64_t>(launch.waiting_blocks() / resident - kShortWavesTimed, 0) * resident;
  }
  launch.cut_short(skipped_blocks_);
  short_wave_work_ = sum_of(loop_cut_->later_block()) * static_cast<double>(resident);
  first_wave_work_ = short_wave_work_ + loop_cut_->extra_work_of_first_block() * static_cast<double>(resident);
  looks_.erase(looks_.begin(), looks_.end() - 1);
}

void Extrapolator::skip_waves(ObservedLaunch& launch) {
  const std::int64_t cluster = execution_.shape().cluster_blocks();
  const std::int64_t resident = std::max(execution_.resident_blocks() / cluster * cluster, cluster);
  if (launch.waiting_blocks() < resident || launch.age() < kLeastTimeForWaves) return;
  waves_ = find_steady(profile_.issues, sum_of(profile_.issues) * static_cast<double>(resident), 1, 0);
  if (!waves_) return;
  // Whole waves, so that the last is as full as it would have been.
  skipped_blocks_ = launch.waiting_blocks() / resident * resident;
  launch.cut_short(skipped_blocks_);
}

/// For one short wave's work, up to the middle of the second wave, since the GPU may empty after that.
void Extrapolator::watch_short_waves(ObservedLaunch& launch) {
  const double from = first_wave_work_ - short_wave_work_ / 2;
  if (looks_.size() == 1 && curve_.work() >= from) looks_.push_back(look_at(launch));
  if (looks_.size() == 1 || curve_.work() < looks_.back().work + short_wave_work_) return;
  const Stretch stretch(looks_.back(), look_at(launch));
  waves_ = {{stretch.counts().cycles.real() / stretch.work(), 0}, stretch};
}

Estimate Extrapolator::add_trips(LaunchStatistics& whole) const {
  if (!loops_ || !loop_cut_) return {};
  double trips = static_cast<double>(skipped_blocks_) * loop_cut_->later_left_out_trips();
  for (const AbridgedExecution::SmProgress& sm : execution_.sms()) trips += sm.left_out_trips;
  const auto& [pace, stretch] = *loops_;
  combine_counts(whole, stretch.counts_for(loop_cut_->trip(), trips, execution_.program()), AddCount());
  return loop_cut_->time_of(trips, execution_,
                            {pace, stretch, dram_boundness(config_.memory, stretch), l2_boundness(config_, stretch)});
}

Estimate Extrapolator::add_waves(LaunchStatistics& whole, std::optional<std::int64_t> instructions) const {
  if (!waves_) return {};
  const auto& [pace, stretch] = *waves_;
  const Issues block = loops_ && loop_cut_ ? loop_cut_->later_block() : profile_.issues;
  auto blocks = static_cast<double>(skipped_blocks_);
  double doubt = profile_.error;
  if (instructions && !loops_ && instructions_of(whole) == curve_.work()) {
    // Work that the probes missed may be unlike the rest.
    const double worth = std::max(0.0, static_cast<double>(*instructions) - curve_.work()) / sum_of(block);
    doubt = std::abs(std::exchange(blocks, worth) / std::max(worth, 1.0) - 1) / 2;
  }
  // One short wave may have seen none of a block's end.
  const Stretch counted = loops_ ? Stretch({}, {whole, curve_.work(), {}}) : stretch;
  combine_counts(whole, counted.counts_for(block, blocks, execution_.program()), AddCount());
  const double cycles = blocks * sum_of(block) * pace.cycles_per_work;
  const double waves_seen = curve_.work() / sum_of(block) / static_cast<double>(execution_.resident_blocks());
  return {cycles, cycles * std::hypot(kWavePaceDoubt + kDoubtOfOneWave / waves_seen + pace.drift / 2, 2 * doubt)};
}

double Extrapolator::turnover_cycles(Cycles simulated, double skipped_waves) const {
  if (!loops_ || !loop_cut_) return 0;
  std::int64_t trips = 0;
  for (const AbridgedExecution::SmProgress& sm : execution_.sms()) trips += sm.trips;
  const double in_loops = static_cast<double>(trips) * sum_of(loop_cut_->trip()) * loops_->pace.cycles_per_work;
  return std::abs((simulated - start_overhead_).real() - in_loops) * (1 + skipped_waves / simulated.real());
}

LaunchStatistics Extrapolator::extrapolate(const LaunchStatistics& drained) const {
  const std::optional<std::int64_t> instructions = settle_();
  LaunchStatistics whole = drained;
  const Estimate waves = add_waves(whole, instructions);
  const Estimate trips = add_trips(whole);
  const double added = trips.cycles + waves.cycles;
  whole.cycles = drained.cycles + Cycles(std::llround(added));
  whole.blocks_finished = drained.blocks_finished;
  // These two are booked only as warps and blocks end.
  whole.warp_cycles = {};
  for (const std::int64_t cycles : whole.total.states) whole.warp_cycles += Cycles(cycles);
  whole.sm_active_cycles = drained.sm_active_cycles + Cycles(std::llround(added * drained.sms_used));

  const double turnover = turnover_cycles(drained.cycles, waves.cycles);
  const double doubt = std::hypot(trips.doubt, waves.doubt, kTurnoverDoubt * turnover);
  whole.sampling = {SamplingNote::Method::Extrapolated, instructions_of(drained) / instructions_of(whole),
                    doubt / whole.cycles.real()};
  return whole;
}

}  // namespace warpsim
