#include "runtime/sampling/long_loops.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "support/arithmetic.hpp"

namespace warpsim {
namespace {

constexpr std::int64_t kFewestTrips = 16;

}  // namespace

void LoopFinder::note_branch(Pc pc, int warp, const IssuedInstruction& issued, OpenVisits& visits) {
  Branch& branch = branches_[pc];
  visits.resize(branches_.size());
  ++visits[pc];
  if (issued.outcome != WarpOutcome::Continues) branch.is_irregular = true;
  if (!branch.stay) branch.stay = issued.next_pc;
  if (issued.next_pc == branch.stay) return;

  const std::int64_t trips = std::exchange(visits[pc], 0);
  if (std::exchange(branch.leave, issued.next_pc).value_or(issued.next_pc) != issued.next_pc)
    branch.is_irregular = true;
  branch.fewest_trips = branch.visits++ == 0 ? trips : std::min(branch.fewest_trips, trips);
  branch.most_trips = std::max(branch.most_trips, trips);
  branch.trips += trips;
  branch.warps |= bit(warp);
}

void LoopFinder::note_exit(OpenVisits& visits) {
  for (std::size_t pc = 0; pc < visits.size(); ++pc) {
    if (std::exchange(visits[pc], 0) > 0) branches_[pc].is_irregular = true;
  }
}

std::vector<LongLoop> LoopFinder::loops(std::int64_t blocks_seen, int slack) const {
  const auto is_regular = [&](const Branch& branch, std::int64_t fewest_trips) {
    return !branch.is_irregular && branch.fewest_trips >= fewest_trips &&
           branch.most_trips - branch.fewest_trips <= slack;
  };
  std::uint64_t looping_warps = 0;
  for (const Branch& branch : branches_) looping_warps |= is_regular(branch, kFewestTrips) ? branch.warps : 0;
  std::vector<Pc> regular;
  for (Pc pc = 0; pc < branches_.size(); ++pc) {
    // A producer's loop may be unrolled, and so have fewer trips than its consumers'.
    const bool is_of_other_warps = looping_warps != 0 && (branches_[pc].warps & looping_warps) == 0;
    if (is_regular(branches_[pc], is_of_other_warps ? kFewestTrips / 2 : kFewestTrips)) regular.push_back(pc);
  }
  std::vector<LongLoop> loops;
  for (const Pc pc : regular) {
    const Branch& branch = branches_[pc];
    const auto is_around = [&](Pc other) {
      return (branches_[other].warps & branch.warps) != 0 &&
             branch.visits >= branches_[other].visits * kFewestTrips / 2;
    };
    if (!branch.stay || !branch.leave || std::ranges::any_of(regular, is_around)) continue;
    const auto visits = static_cast<double>(branch.visits);
    loops.push_back({pc, *branch.stay, *branch.leave, static_cast<double>(branch.trips) / visits,
                     visits / static_cast<double>(blocks_seen), std::popcount(branch.warps)});
  }
  std::ranges::stable_sort(loops, std::greater(), [](const LongLoop& loop) { return loop.trips * loop.visits; });
  return loops;
}

std::optional<std::vector<std::int64_t>> shortened_trips(const std::vector<LongLoop>& loops, std::int64_t main_trips) {
  const double left_out = std::round(loops.front().trips) - static_cast<double>(main_trips);
  std::vector<std::int64_t> trips;
  for (const LongLoop& loop : loops) {
    const double ratio = loop.trips / loops.front().trips;
    const double kept =
        std::round(loop.trips) - (ratio >= 1 ? left_out * std::round(ratio) : left_out / std::round(1 / ratio));
    if (kept < 1 || kept != std::floor(kept)) return std::nullopt;
    trips.push_back(std::llround(kept));
  }
  return trips;
}

}  // namespace warpsim
