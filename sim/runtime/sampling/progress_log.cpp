#include "runtime/sampling/progress_log.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/sampling/instruction_mix.hpp"

namespace warpsim {
namespace {

struct MultiplyCount {
  double times;

  void operator()(double& count, double /*same*/) const { count *= times; }
  void operator()(std::int64_t& count, std::int64_t /*same*/) const {
    count = std::llround(static_cast<double>(count) * times);
  }
  template <class Unit>
  void operator()(Quantity<Unit>& count, Quantity<Unit> /*same*/) const {
    count = Quantity<Unit>(std::llround(count.real() * times));
  }
};

}  // namespace

void WorkCurve::add(Cycles age, double work) {
  constexpr std::size_t kMostPoints = 1 << 16;
  if (points_.size() == kMostPoints) {
    for (std::size_t index = 0; index < kMostPoints / 2; ++index) points_[index] = points_[2 * index];
    points_.resize(kMostPoints / 2);
  }
  points_.push_back({age.real(), work});
}

double WorkCurve::cycles_at(double work) const {
  const auto after = std::ranges::lower_bound(points_, work, {}, &Point::work);
  if (after == points_.end()) return points_.back().cycles;
  if (after == points_.begin()) return after->cycles;
  const Point& before = *std::prev(after);
  return std::lerp(before.cycles, after->cycles, (work - before.work) / (after->work - before.work));
}

double WorkCurve::mean_cycles(double from, double length) const {
  constexpr int kSteps = 251;
  double sum = 0;
  for (int step = 0; step < kSteps; ++step) sum += cycles_at(from + (step + 0.5) / kSteps * length);
  return sum / kSteps;
}

double WorkCurve::cycles_per_work(double from, double period) const {
  return (mean_cycles(from + period, period) - mean_cycles(from, period)) / period;
}

std::optional<WorkCurve::Pace> WorkCurve::latest_pace(double period, int least_periods, double not_before) const {
  const double length = period * std::max<double>(least_periods, std::floor(work() / 4 / period));
  const double from = work() - 3 * length;
  if (from < not_before) return std::nullopt;
  const double earlier = cycles_per_work(from, length);
  const double later = cycles_per_work(from + length, length);
  if (earlier <= 0 || later <= 0) return std::nullopt;
  return Pace{(earlier + later) / 2, 2 * std::abs(later - earlier) / (earlier + later)};
}

Stretch::Stretch(const Look& from, const Look& to) : growth_(to) {
  combine_counts(growth_.counts, from.counts, [](auto& count, auto earlier) { count -= earlier; });
  growth_.counts.cycles -= from.counts.cycles;
  growth_.work -= from.work;
  for (std::size_t sm = 0; sm < from.work_by_sm.size(); ++sm) growth_.work_by_sm[sm] -= from.work_by_sm[sm];
}

double Stretch::mix_difference(const Issues& issues) const {
  const double all = sum_of(issues);
  double unmatched = 0;
  for (std::size_t pc = 0; pc < issues.size(); ++pc) {
    const auto seen = static_cast<double>(counts().instructions[pc].states[WarpState::Selected]);
    unmatched += std::max(0.0, issues[pc] / all - seen / work());
  }
  return unmatched;
}

LaunchStatistics Stretch::counts_for(Issues issues, double times, const Program& program) const {
  for (double& count : issues) count *= times;
  LaunchStatistics scaled = counts();
  combine_counts(scaled, counts(), MultiplyCount{sum_of(issues) / work()});
  match_instruction_mix(scaled, program, issues);
  return scaled;
}

}  // namespace warpsim
