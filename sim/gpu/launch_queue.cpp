#include "gpu/launch_queue.hpp"

#include <algorithm>
#include <utility>

namespace warpsim {

void LaunchQueue::add(QueuedLaunch launch) {
  const std::optional<LaunchId> primary = launch.options.primary;
  const bool is_held = primary && unfinished_.contains(*primary);
  unfinished_.insert(launch.id);
  if (is_held) {
    held_.emplace(*primary, std::move(launch));
  } else {
    schedule(std::move(launch));
  }
}

void LaunchQueue::schedule(QueuedLaunch launch) {
  const auto later = std::ranges::upper_bound(by_start_, launch.start, {}, &QueuedLaunch::start);
  by_start_.insert(later, std::move(launch));
}

void LaunchQueue::release_dependents_of(LaunchId primary, Picoseconds time) {
  const auto [first, last] = held_.equal_range(primary);
  for (auto held = first; held != last; ++held) {
    held->second.start = std::max(held->second.start, time);
    schedule(std::move(held->second));
  }
  held_.erase(first, last);
}

void LaunchQueue::note_end(LaunchId launch, Picoseconds time) {
  release_dependents_of(launch, time);
  unfinished_.erase(launch);
}

QueuedLaunch LaunchQueue::take_next(Picoseconds now) {
  const auto not_due = std::ranges::find_if(by_start_, [now](const QueuedLaunch& one) { return one.start > now; });
  const auto chosen = std::ranges::min_element(by_start_.begin(), not_due, {},
                                               [](const QueuedLaunch& one) { return one.options.priority; });
  QueuedLaunch launch = std::move(*chosen);
  by_start_.erase(chosen);
  return launch;
}

std::list<QueuedLaunch> LaunchQueue::take_all() {
  for (auto& [primary, launch] : held_) by_start_.push_back(std::move(launch));
  held_.clear();
  return std::exchange(by_start_, {});
}

}  // namespace warpsim
