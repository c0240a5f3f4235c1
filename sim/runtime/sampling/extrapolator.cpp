#include "runtime/sampling/extrapolator.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "engine/clock.hpp"
#include "runtime/sampling/instruction_mix.hpp"
#include "support/arithmetic.hpp"

namespace warpsim {
namespace {

constexpr Cycles kFirstLook{2000};
constexpr int kLooksPerDoubling = 4;
constexpr double kLargestDrift = 0.04;
constexpr double kLargestMixDifference = 0.05;
/// A sample is at least this share of the launch, or this many warp instructions, which take seconds.
constexpr double kLeastShare = 0.02;
constexpr double kAmpleInstructions = 20e6;
/// Past this share, too little is left to save to be worth any error.
constexpr double kLargestShare = 0.3;
/// Roughly what a block's start and end cost. Only a block far longer than that may be judged by its middle.
constexpr double kTurnoverCycles = 10000;
constexpr double kLongBlockCycles = 30 * kTurnoverCycles;
/// A stretch of so many waves knows the mix of instructions better than the probes do.
constexpr double kAmpleWaves = 20;

double instructions_of(const LaunchStatistics& look) {
  return static_cast<double>(look.total.states[WarpState::Selected]);
}

double rate_between(const LaunchStatistics& from, const LaunchStatistics& to) {
  return (instructions_of(to) - instructions_of(from)) / (to.cycles - from.cycles).real();
}

double bytes_written_by(const LaunchStatistics& look) {
  return static_cast<double>(look.memory.l2_write_sectors_from_l1 * kSectorBytes);
}

double bytes_taken_by(const LaunchStatistics& look) { return look.memory.dram_read.real() + bytes_written_by(look); }

Bytes dram_traffic_of(const LaunchStatistics& look) { return look.memory.dram_read + look.memory.dram_written; }

/// Adds a count's growth since an earlier value, so many times over.
struct RepeatGrowth {
  double times;

  void operator()(double& count, double earlier) const { count += (count - earlier) * times; }
  void operator()(std::int64_t& count, std::int64_t earlier) const {
    count += std::llround(static_cast<double>(count - earlier) * times);
  }
  template <class Unit>
  void operator()(Quantity<Unit>& count, Quantity<Unit> earlier) const {
    count += Quantity<Unit>(std::llround((count - earlier).real() * times));
  }
};

}  // namespace

Extrapolator::Extrapolator(const GpuConfig& config, const KernelExecution& kernel, WorkProfile profile, Settle settle,
                           RecordEpilogue record_epilogue)
    : config_(config),
      program_(kernel.program()),
      blocks_(kernel.shape().grid.volume()),
      profile_(std::move(profile)),
      settle_(std::move(settle)),
      record_epilogue_(std::move(record_epilogue)) {}

void Extrapolator::on_start(ObservedLaunch& launch) {
  start_overhead_ = launch.start_overhead();
  next_look_ = start_overhead_ + kFirstLook;
}

void Extrapolator::on_progress(ObservedLaunch& launch) {
  if (launch.age() < next_look_ || launch.has_shared_gpu() || !has_enough(launch.counts())) return;
  launch.cut_short([this](std::int64_t block) { return epilogue_->replay(block); });
}

Cycles Extrapolator::on_drained(ObservedLaunch& launch, Cycles age) {
  next_look_ = Cycles::never();
  if (!launch.is_cut_short()) return age;
  LaunchStatistics drained = launch.counts();
  drained.cycles = age;
  whole_ = extrapolate(drained);
  return std::max(age, whole_->cycles);
}

void Extrapolator::on_end(ObservedLaunch& /*launch*/, LaunchStatistics& statistics) {
  if (!whole_ || statistics.partial) return;
  whole_->recording = std::move(statistics.recording);
  statistics = std::move(*whole_);
}

bool Extrapolator::has_enough(LaunchStatistics so_far) {
  const double done = instructions_of(so_far);
  if (done > kLargestShare * profile_.instructions) {
    next_look_ = Cycles::never();
    return false;
  }
  const double running = (so_far.cycles - start_overhead_).real();
  next_look_ = start_overhead_ + Cycles(std::llround(running * std::exp2(1.0 / kLooksPerDoubling)));
  if (looks_.size() > kLooksPerDoubling) looks_.pop_front();
  looks_.push_back(std::move(so_far));

  // Twice running, since waves of blocks can make two stretches agree by chance.
  const bool steady = looks_.size() > kLooksPerDoubling && is_steady();
  const bool steady_twice = std::exchange(was_steady_, steady) && steady;
  if (!steady_twice || done < std::min(kLeastShare * profile_.instructions, kAmpleInstructions)) return false;
  next_look_ = Cycles::never();
  return find_epilogue();
}

bool Extrapolator::find_epilogue() {
  const LaunchStatistics& sample = looks_.back();
  std::vector<bool> unseen(profile_.shares.size());
  // Shorter blocks have been seen from start to end.
  for (std::size_t pc = 0; pc < unseen.size() && block_lifetime() >= kLongBlockCycles; ++pc) {
    unseen[pc] = profile_.shares[pc] > 0 && sample.instructions[pc].states[WarpState::Selected] == 0;
    if (unseen[pc]) epilogue_share_ += profile_.shares[pc];
  }
  epilogue_ = epilogue_share_ > 0 ? record_epilogue_(unseen) : Epilogue(sample.occupancy.warps_per_block);
  return epilogue_.has_value();
}

double Extrapolator::add_epilogues(const LaunchStatistics& drained, LaunchStatistics& whole) const {
  if (epilogue_->is_empty()) return 0;
  const LaunchStatistics& sample = looks_.back();
  const double waves =
      static_cast<double>(blocks_) / static_cast<double>(drained.blocks_finished - sample.blocks_finished);
  LaunchStatistics epilogues = drained;
  combine_counts(epilogues, sample, [waves](auto& count, auto earlier) {
    count -= earlier;
    RepeatGrowth{waves - 1}(count, decltype(earlier){});
  });
  // One wave's stores may all stay in the L2, where those of all cannot.
  const L2Config& l2 = config_.memory.l2;
  const Bytes overflow(std::llround(bytes_written_by(epilogues) - l2.size.real() * l2.dirty_share));
  if (!config_.memory.flat) epilogues.memory.dram_written = std::max(epilogues.memory.dram_written, overflow);
  combine_counts(whole, epilogues, AddCount());
  return (drained.cycles - sample.cycles).real() * waves;
}

bool Extrapolator::is_steady() const {
  if (rate_between(looks_.front(), looks_.back()) <= 0) return false;
  const auto replaced = static_cast<double>(looks_.back().blocks_finished - looks_.front().blocks_finished);
  const bool is_representative = replaced >= resident_blocks() || block_lifetime() >= kLongBlockCycles;
  return is_representative && drift() <= kLargestDrift && mix_difference() <= kLargestMixDifference &&
         !awaits_write_backs();
}

double Extrapolator::drift() const {
  const LaunchStatistics& middle = looks_[kLooksPerDoubling / 2];
  return std::abs(rate_between(looks_.front(), middle) - rate_between(middle, looks_.back())) /
         rate_between(looks_.front(), looks_.back());
}

/// The share of the launch's instructions that the measured stretch has no match for.
double Extrapolator::mix_difference() const {
  const double measured = instructions_of(looks_.back()) - instructions_of(looks_.front());
  double unmatched = 0;
  for (std::size_t pc = 0; pc < profile_.shares.size(); ++pc) {
    const std::int64_t issues = looks_.back().instructions[pc].states[WarpState::Selected] -
                                looks_.front().instructions[pc].states[WarpState::Selected];
    unmatched += std::max(0.0, profile_.shares[pc] - static_cast<double>(issues) / measured);
  }
  return unmatched;
}

/// Stores are cheap until the L2 is full, or holds all the dirty lines that it can. A rate from before would not last.
bool Extrapolator::awaits_write_backs() const {
  // Of the DRAM's peak: writes that are too few to matter, and traffic that leaves room for any.
  constexpr double kFewWrites = 0.02;
  constexpr double kLightTraffic = 0.25;
  if (config_.memory.flat) return false;
  const LaunchStatistics& from = looks_.front();
  const LaunchStatistics& to = looks_.back();
  const double seconds = (to.cycles - from.cycles).real() / to.sm_clock.real();
  const auto share_of_peak = [&](auto count) {
    return (count(to) - count(from)) / seconds / peak_dram_bandwidth(config_.memory).real();
  };
  if (share_of_peak(bytes_written_by) <= kFewWrites || share_of_peak(bytes_taken_by) <= kLightTraffic) return false;

  const auto in_the_end = [&](auto count) { return count(to) + (count(to) - count(from)) * stretches_left(); };
  const L2Config& l2 = config_.memory.l2;
  const double dirty_room = l2.size.real() * l2.dirty_share;
  const bool has_begun = bytes_written_by(from) >= dirty_room || bytes_taken_by(from) >= l2.size.real();
  // What is read may take room in every partition.
  return !has_begun &&
         (in_the_end(bytes_written_by) > dirty_room || in_the_end(bytes_taken_by) > l2.size.real() / l2.partitions);
}

double Extrapolator::resident_blocks() const {
  return static_cast<double>(std::min(blocks_, std::int64_t{looks_.back().occupancy.blocks_per_sm} * config_.sm.count));
}

double Extrapolator::block_lifetime() const {
  return profile_.instructions / static_cast<double>(blocks_) * resident_blocks() /
         rate_between(looks_.front(), looks_.back());
}

double Extrapolator::stretches_left() const {
  const double done = instructions_of(looks_.back());
  return std::max(0.0, profile_.instructions * (1 - epilogue_share_) - done) / (done - instructions_of(looks_.front()));
}

LaunchStatistics Extrapolator::extrapolate(const LaunchStatistics& drained) {
  settle_(profile_);
  const LaunchStatistics& sample = looks_.back();
  const double rest = (sample.cycles - looks_.front().cycles).real() * stretches_left();
  LaunchStatistics whole = sample;
  combine_counts(whole, looks_.front(), RepeatGrowth{stretches_left()});
  const double epilogues = add_epilogues(drained, whole);
  if (static_cast<double>(sample.blocks_finished - looks_.front().blocks_finished) < kAmpleWaves * resident_blocks()) {
    match_instruction_mix(whole, program_, profile_);
  }
  const double full_cycles = (sample.cycles - start_overhead_).real() + rest + epilogues;

  // The last wave leaves room unused. If SMs are the limit, that costs what the busiest SM has more than the average;
  // if latency is, the last blocks take as long as any, and the longest longer. The truth lies between.
  const double lifetime = block_lifetime();
  const double waves = static_cast<double>(blocks_) / resident_blocks();
  const auto idle_slots = static_cast<double>(round_up<std::int64_t>(blocks_, sample.sms_used) - blocks_);
  const double tail_at_full_rate = idle_slots / resident_blocks() * lifetime;
  const double longest = profile_.longest_block * static_cast<double>(blocks_) / profile_.instructions;
  const double tail_at_full_latency = (std::ceil(waves) - waves + std::max(0.0, longest - 1)) * lifetime;
  const double tail = (tail_at_full_rate + tail_at_full_latency) / 2;

  whole.cycles = start_overhead_ + Cycles(std::llround(full_cycles + tail));
  whole.blocks_finished = blocks_;
  // These two are booked only as warps and blocks end.
  whole.warp_cycles = {};
  for (const std::int64_t cycles : whole.total.states) whole.warp_cycles += Cycles(cycles);
  whole.sm_active_cycles = Cycles(std::llround(full_cycles * sample.sms_used));

  const double unseen_turnover = lifetime >= kLongBlockCycles ? kTurnoverCycles / lifetime : 0;
  const double doubt = rest * (drift() + mix_difference() / 2 + profile_.error + unseen_turnover) +
                       std::abs(tail_at_full_latency - tail_at_full_rate) / 2 + epilogues / 2;
  whole.sampling = {SamplingNote::Method::Extrapolated, instructions_of(sample) / instructions_of(whole),
                    doubt / whole.cycles.real()};
  leaves_stale_cache_ =
      dram_traffic_of(sample) < config_.memory.l2.size && dram_traffic_of(whole) > config_.memory.l2.size;
  return whole;
}

}  // namespace warpsim
