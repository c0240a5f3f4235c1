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
/// A loop that makes calls stands still during a probe.
constexpr std::uint64_t kMostCallsWithNoWork = 5000;

}  // namespace

void Silence::restart(IdleTime now) {
  if (patience_ran_out_) spins_unseen_ = now - *std::exchange(patience_ran_out_, std::nullopt) < kLongestBetweenLooks;
  began_ = last_look_ = now;
  calls_ = 0;
  next_look_ = next_probe_ = now + kFirstLook;
  clock_at_look_ = clock_at_probe_ = file_.clock();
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
    if (region.may_be_watched && region.is_shared()) probed.push_back(region.range());
    has_other_signs = has_other_signs || (region.may_be_watched && !region.is_shared());
  }
  if (probed.empty() && !has_other_signs) return std::nullopt;

  const Picoseconds since = std::exchange(clock_at_look_, file_.clock());
  if (spins_on_clock(now - std::exchange(last_look_, now)) || are_threads_blocked()) return Waiting{since};
  if (calls_ > kMostCallsWithNoWork) return Waiting{clock_at_look_};
  if (now >= next_probe_) {
    next_probe_ = now + std::min(silent, kLongestBetweenProbes);
    const Picoseconds since_probe = std::exchange(clock_at_probe_, clock_at_look_);
    if (spins_on(probed)) return Waiting{since_probe, true};
  }
  if (!has_other_signs || silent < (spins_unseen_ ? kLaterPatience : kFirstPatience)) return std::nullopt;
  patience_ran_out_ = now;
  return Waiting{clock_at_look_};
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

bool Silence::spins_on(const std::vector<AddressRange>& ranges) {
  // A fault on one page brings in its neighbours.
  constexpr Bytes kLargestFlag = kibibytes(128);
  constexpr int kProbes = 3;
  std::optional<DeviceAddress> flag;
  for (int probe = 0; probe < kProbes && !ranges.empty(); ++probe) {
    const std::vector<AddressRange> touched = process_.watch_pages(ranges);
    Bytes size;
    for (const AddressRange& run : touched) size += run.size;
    if (touched.empty() || size > kLargestFlag || flag.value_or(touched.front().address) != touched.front().address)
      return false;
    flag = touched.front().address;
  }
  return flag.has_value();
}

}  // namespace warpsim::program
