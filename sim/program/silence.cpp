#include "program/silence.hpp"

#include <algorithm>
#include <utility>

namespace warpsim::program {
namespace {

using namespace std::chrono_literals;

constexpr IdleTime kFirstLook = 500us;
constexpr IdleTime kLongestBetweenLooks = 20ms;
/// A probe makes the program fault its pages in again, so they grow rare.
constexpr IdleTime kLongestBetweenProbes = 500ms;
/// With a loop on memory that cannot be probed; and then, once such a loop has been seen to end.
constexpr IdleTime kFirstPatience = 500ms;
constexpr IdleTime kLaterPatience = 2ms;
/// By then, a kernel may have been given a flag's address through memory, which no launch shows.
constexpr IdleTime kLongSilence = 1s;

}  // namespace

void Silence::restart(IdleTime now) {
  if (patience_ran_out_) spins_unseen_ = now - *std::exchange(patience_ran_out_, std::nullopt) < kFirstPatience / 5;
  began_ = last_look_ = now;
  streaks_.clear();
  next_look_ = next_probe_ = now + kFirstLook;
  clock_at_start_ = clock_at_look_ = clock_at_probe_ = file_.clock();
  clock_reads_ = file_.channel().clock_reads;
}

std::optional<Silence::Waiting> Silence::look(IdleTime now) {
  if (now < next_look_) return std::nullopt;
  const IdleTime silent = now - began_;
  next_look_ = now + std::clamp(silent / 4, kFirstLook, kLongestBetweenLooks);

  std::vector<AddressRange> probed;
  bool has_other_signs = driver_.host_functions_queued > 0;
  for (const driver::Address address : driver_.regions.seen_by_host()) {
    const driver::Region& region = driver_.regions.all().at(address);
    if (region.is_shared() && (region.may_be_watched || silent > kLongSilence)) probed.push_back(region.range());
    has_other_signs = has_other_signs || (region.may_be_watched && !region.is_shared());
  }
  if (probed.empty() && !has_other_signs) return std::nullopt;

  const Picoseconds since = std::exchange(clock_at_look_, file_.clock());
  if (spins_on_clock(now - std::exchange(last_look_, now)) || are_threads_blocked()) return Waiting{since};
  if (now >= next_probe_) {
    next_probe_ = now + std::min(silent, kLongestBetweenProbes);
    if (const std::optional<Waiting> watching = probe(probed, silent)) return watching;
  }
  if (!has_other_signs || silent < (spins_unseen_ ? kLaterPatience : kFirstPatience)) return std::nullopt;
  patience_ran_out_ = now;
  return Waiting{spins_unseen_ ? clock_at_start_ : clock_at_look_};
}

bool Silence::are_threads_blocked() const {
  return std::ranges::none_of(process_.view()->threads(), &ProcessView::Thread::is_running) &&
         !file_.channel().clock.is_held();
}

bool Silence::spins_on_clock(IdleTime passed) {
  constexpr IdleTime kLongestTurnOfLoop = 5us;
  const std::uint64_t reads = file_.channel().clock_reads;
  return std::cmp_greater(reads - std::exchange(clock_reads_, reads), passed / kLongestTurnOfLoop);
}

std::optional<Silence::Waiting> Silence::probe(const std::vector<AddressRange>& ranges, IdleTime silent) {
  // A fault on one page brings in its neighbours.
  constexpr Bytes kLargestFlag = kibibytes(128);
  constexpr int kProbesInARow = 3;
  // A loop over more is most likely computing, but must not be left for ever.
  constexpr IdleTime kPatienceWithScan = 10s;
  const std::vector<AttachedProcess::Touches> touches = process_.watch_pages(ranges);
  const Picoseconds since = std::exchange(clock_at_probe_, clock_at_look_);
  for (std::size_t i = 0; i < touches.size(); ++i) {
    const auto& [lately, are_constant] = touches[i];
    Bytes size;
    for (const AddressRange& run : lately) size += run.size;
    if (size > kLargestFlag && silent > kPatienceWithScan) return Waiting{clock_at_look_};
    const DeviceAddress place = lately.empty() || size > kLargestFlag ? 0 : lately.front().address;
    Streak& streak = streaks_[ranges[i].address];
    if (streak.place != place) streak = {place, 0, since};
    if (place == 0 || ++streak.probes < kProbesInARow) continue;
    // One that looks only now and then has been computing meanwhile.
    return are_constant ? Waiting{streak.since, true} : Waiting{clock_at_look_};
  }
  return std::nullopt;
}

}  // namespace warpsim::program
