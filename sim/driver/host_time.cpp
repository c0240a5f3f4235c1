#include "driver/host_time.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpsim::driver {
namespace {

/// Of events that have all happened.
Instant last_of(const std::vector<SharedEvent>& events) {
  Instant last;
  for (const SharedEvent& event : events) last.wait_for(dynamic_cast<const Task&>(*event).instant());
  return last;
}

bool all_have_happened(const std::vector<SharedEvent>& events) {
  return std::ranges::all_of(events, [](const SharedEvent& event) { return event->time().has_value(); });
}

}  // namespace

bool Wait::has_happened() const { return all_have_happened(events); }

void HostTime::spend(const HostCost& cost, std::uint64_t bytes, std::size_t times) {
  const double launches = cost.launches + cost.launches_per_mebibyte * static_cast<double>(bytes) / mebibytes(1).real();
  spend(
      Picoseconds(std::llround(system_.config().system.host.call_time.real() * launches * static_cast<double>(times))));
}

void HostTime::note_work(HostThread& thread) {
  if (!std::exchange(thread.has_queued_work, true)) ++working_threads_;
  thread.polled = {};
}

bool HostTime::has_seen(const SharedEvent& event) const {
  return !event || event->time().value_or(Picoseconds::never()) + latency() <= now();
}

Picoseconds HostTime::wake_time(Picoseconds slept) const {
  // The longer a core has been idle, the deeper it sleeps.
  const Picoseconds least = system_.config().system.host.wake_time;
  return std::min(least + slept / 4, least * 3);
}

void HostTime::wait(HostThread& thread, std::vector<SharedEvent> events, bool sleeps, std::function<void()> then) {
  std::erase(events, nullptr);
  spend(cost::kSynchronize);
  const bool must_wait = !std::ranges::all_of(events, [this](const SharedEvent& event) { return has_seen(event); });
  thread.polled = {};
  thread.wait = {events, Picoseconds::never(), [this, events, must_wait, sleeps, then = std::move(then)] {
                   const Instant end = last_of(events);
                   const Picoseconds slept = std::max(Picoseconds(0), end.time - now());
                   system_.scheduler().resume_host(end, events.empty() ? Picoseconds(0) : latency());
                   if (must_wait && sleeps) spend(wake_time(slept));
                   if (must_wait) observer_.on_host_wait();
                   if (then) then();
                 }};
}

void HostTime::wait_for_room(HostThread& thread, const SharedEvent& event) {
  thread.wait = {
      {event}, Picoseconds::never(), [this, event] { system_.scheduler().resume_host(last_of({event}), {}); }};
}

void HostTime::poll(HostThread& thread, std::vector<SharedEvent> events, std::function<void()> then) {
  // The steps grow, so that a long wait takes few calls; the last is cut short where the work ends.
  constexpr int kStepsToDouble = 16;
  constexpr Picoseconds kShortestStep = nanoseconds(100);
  std::erase(events, nullptr);
  const Picoseconds asked = now();
  spend(cost::kQuery);
  const Picoseconds end = std::max(now(), asked + std::max(kShortestStep, thread.polled / kStepsToDouble));
  thread.wait = {
      events, end - latency(), [this, &thread, events, asked, end, then = std::move(then)] {
        const bool have_happened = all_have_happened(events);
        if (events.empty() || (have_happened && last_of(events).time <= std::max(end - latency(), seen_unasked_))) {
          system_.scheduler().resume_host(last_of(events), events.empty() ? Picoseconds(0) : latency());
          if (std::exchange(thread.polled, {}) > Picoseconds(0)) observer_.on_host_wait();
          if (then) then();
          return;
        }
        // Otherwise the GPU is waiting for the host, whose own work takes no time.
        if (have_happened || system_.scheduler().now() + latency() >= end) {
          spend(end - now());
          thread.polled += end - asked;
        }
        throw CallFailed(Error::NotReady);
      }};
}

void HostTime::sleep(HostThread& thread, Picoseconds duration, std::vector<SharedEvent> work) {
  std::erase(work, nullptr);
  const Picoseconds end = now() + duration;
  thread.wait = {work, end, [this, work, end] {
                   // One thread's sleep does not hold up another's work; and kernels that spin cannot skip time.
                   const bool is_idle = all_have_happened(work);
                   if (is_idle ? working_threads_ > 1 : system_.scheduler().now() < end) return;
                   // The program's own clock goes on by itself.
                   const Picoseconds clock = system_.scheduler().host().clock;
                   spend(end - now());
                   system_.scheduler().set_host_clock(clock);
                 }};
}

void HostTime::note_unasked_run(bool has_waited) {
  seen_unasked_ = system_.scheduler().now();
  if (has_waited && seen_unasked_ > now()) spend(seen_unasked_ - now());
}

}  // namespace warpsim::driver
