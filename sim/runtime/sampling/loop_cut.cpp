#include "runtime/sampling/loop_cut.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpsim {
namespace {

/// Enough to fill a pipeline's stages.
constexpr std::int64_t kLaterTrips = 4;
/// A ring of stages may need a multiple of twice its length to be left out.
constexpr int kLimitsTried = 16;
constexpr double kLeastLeftOutShare = 0.4;

/// What a pace may be off by although it seems steady, as warps drift apart and the L2 fills.
constexpr double kPaceDoubt = 0.01;
/// Blocks in step share their reads on the way from the L2, and lose that as they drift apart.
constexpr double kL2Doubt = 0.55;
/// Of the last wave: the blocks that an SM has favoured end first, and leave it half used.
constexpr double kUnfairnessDoubt = 0.035;
/// Of the gap between what idle SMs cost at least, and at most.
constexpr double kIdlenessDoubt = 0.25;

using SmProgress = AbridgedExecution::SmProgress;

}  // namespace

LoopCut::LoopCut(const SampleSubject& subject, const WorkProfile& profile, LoopLimits limits, Issues trip)
    : subject_(&subject), profile_(&profile), limits_(std::move(limits)), trip_(std::move(trip)) {}

std::optional<LoopCut> LoopCut::plan(const SampleSubject& subject, const WorkProfile& profile) {
  if (profile.loops.empty()) return std::nullopt;
  for (std::int64_t trips = kLaterTrips; trips < kLaterTrips + kLimitsTried; ++trips) {
    if (static_cast<double>(trips) > profile.loops.front().trips / 2) break;
    const std::optional<std::vector<std::int64_t>> each = shortened_trips(profile.loops, trips);
    std::optional<Issues> trip = each ? try_loop_limits(subject, profile, {*each, *each}) : std::nullopt;
    if (!trip) continue;
    const LoopCut cut(subject, profile, {*each, *each}, std::move(*trip));
    const double left_out = cut.later_left_out_trips() * sum_of(cut.trip_);
    return left_out >= kLeastLeftOutShare * sum_of(profile.issues) ? std::optional(cut) : std::nullopt;
  }
  return std::nullopt;
}

bool LoopCut::fit_to(const AbridgedExecution& execution) {
  std::vector<std::int64_t> reached(profile_->loops.size());
  for (const SmProgress& sm : execution.sms()) {
    std::ranges::transform(reached, sm.most_trips, reached.begin(), std::ranges::max);
  }
  int tried = 0;
  for (std::int64_t trips = limits_.later.front(); static_cast<double>(trips) < main_loop().trips; ++trips) {
    const std::optional<std::vector<std::int64_t>> first = shortened_trips(profile_->loops, trips);
    if (!first || !std::ranges::equal(*first, reached, std::greater())) continue;
    // Warps that take turns at a block's tiles do not agree on which visit is the first.
    for (const LoopLimits& limits : {LoopLimits{*first, limits_.later}, LoopLimits{*first, *first}}) {
      if (!try_loop_limits(*subject_, *profile_, limits)) continue;
      limits_ = limits;
      return true;
    }
    if (++tried == kLimitsTried) break;
  }
  return false;
}

double LoopCut::later_left_out_trips() const {
  return (main_loop().trips - static_cast<double>(limits_.later.front())) * main_loop().visits;
}

Issues LoopCut::later_block() const {
  Issues issues = profile_->issues;
  for (std::size_t pc = 0; pc < issues.size(); ++pc) {
    issues[pc] = std::max(0.0, issues[pc] - trip_[pc] * later_left_out_trips());
  }
  return issues;
}

double LoopCut::extra_work_of_first_block() const {
  return static_cast<double>(limits_.first.front() - limits_.later.front()) * work_of_round();
}

Estimate LoopCut::time_of(double trips, const AbridgedExecution& ended, const Measured& measured) const {
  const double at_full_pace = trips * sum_of(trip_) * measured.pace.cycles_per_work;
  const double waves =
      static_cast<double>(subject_->launch.shape.grid.volume()) / static_cast<double>(ended.resident_blocks());
  const Estimate idleness =
      waves <= 1 ? cost_of_uneven_sms(trips, ended, measured) : cost_of_last_wave(ended, measured);
  const bool shares_sms = ended.resident_blocks() > std::ssize(ended.sms());
  const double pace_doubt = kPaceDoubt + measured.pace.drift / 2 + kL2Doubt * measured.l2_boundness +
                            (shares_sms ? kUnfairnessDoubt / std::ceil(waves) : 0);
  return {at_full_pace + idleness.cycles, std::hypot(at_full_pace * pace_doubt, idleness.doubt)};
}

/// The launch lasts as long as its longest block would on its most crowded SM, unless DRAM is the limit.
Estimate LoopCut::cost_of_uneven_sms(double trips, const AbridgedExecution& ended, const Measured& measured) const {
  const std::vector<SmProgress>& sms = ended.sms();
  const int most_blocks = std::ranges::max(sms, {}, &SmProgress::most_blocks).most_blocks;
  double crowded_work = 0;
  double crowded_blocks = 0;
  double crowded_cycles = 0;
  double longest = 0;
  for (std::size_t sm = 0; sm < sms.size(); ++sm) {
    longest = std::max(longest, sms[sm].most_left_out_trips);
    if (sms[sm].most_blocks < most_blocks) continue;
    crowded_work += measured.stretch.work_on(sm);
    crowded_blocks += most_blocks;
    crowded_cycles += (sms[sm].last_early_end - sms[sm].first_trip_end).real();
  }
  const double slowest = longest * crowded_blocks * measured.stretch.work() / std::max(crowded_work, 1.0);
  const double cycles_per_trip = sum_of(trip_) * measured.pace.cycles_per_work;
  double most = std::max(0.0, slowest - trips) * cycles_per_trip;
  if (most_blocks > 1 && main_loop().visits == main_loop().warps) {
    // An SM's favoured blocks end first and leave it half used, in short loops as in whole ones.
    // From the earliest warp's first trip to the latest one's last is about as many trips as each makes.
    const double round = crowded_cycles * most_blocks / crowded_blocks / static_cast<double>(limits_.first.front());
    most = std::max(most, round * longest / main_loop().warps - trips * cycles_per_trip);
  }
  const double boundness = measured.dram_boundness;
  return {most * (1 - boundness), most * kIdlenessDoubt * (boundness > 0 ? 2 : 1)};
}

/// The last wave's blocks go round faster for having more room, but not so much that the room is used.
Estimate LoopCut::cost_of_last_wave(const AbridgedExecution& ended, const Measured& measured) const {
  const std::vector<SmProgress>& sms = ended.sms();
  const auto resident = static_cast<double>(ended.resident_blocks());
  const auto filled = static_cast<double>(subject_->launch.shape.grid.volume() % ended.resident_blocks()) / resident;
  if (filled == 0) return {};
  const std::int64_t most_blocks = std::ranges::max(sms, {}, &SmProgress::blocks).blocks;
  double trip_cycles = 0;
  double busiest_sms = 0;
  for (const SmProgress& sm : sms) {
    trip_cycles += sm.blocks == most_blocks ? sm.last_trip_cycles : 0;
    busiest_sms += sm.blocks == most_blocks ? 1 : 0;
  }
  // These are shares of a full wave's time.
  const double on_each_sm = std::ranges::max(sms, {}, &SmProgress::most_blocks).most_blocks;
  const double least = std::lerp(std::ceil(filled * on_each_sm) / on_each_sm, filled, measured.dram_boundness);
  const double seen = trip_cycles / busiest_sms / (resident * work_of_round() * measured.pace.cycles_per_work);
  const double share = std::clamp(seen, least, 1.0);
  const double full_wave = later_left_out_trips() * sum_of(trip_) * resident * measured.pace.cycles_per_work;
  return {full_wave * (share - filled), full_wave * (1 - filled) * kIdlenessDoubt};
}

}  // namespace warpsim
