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
  spend(time_of({(cost.launches + cost.launches_per_mebibyte * static_cast<double>(bytes) / mebibytes(1).real()) *
                 static_cast<double>(times)}));
}

Picoseconds HostTime::time_of(const HostCost& cost) const {
  return Picoseconds(std::llround(system_.config().system.host.call_time.real() * cost.launches));
}

void HostTime::note_work(HostThread& thread) {
  thread.has_queued_work = true;
  restart_polls(thread);
}

void HostTime::restart_polls(HostThread& thread) const { thread.polls = {.clock_lead = clock_lead()}; }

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
  thread.wait = {events, Picoseconds::never(), [this, &thread, events, must_wait, sleeps, then = std::move(then)] {
                   const Instant end = last_of(events);
                   const Picoseconds slept = std::max(Picoseconds(0), end.time - now());
                   system_.scheduler().resume_host(end, events.empty() ? Picoseconds(0) : latency());
                   if (must_wait && sleeps) spend(wake_time(slept));
                   restart_polls(thread);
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
  constexpr Picoseconds kLeastComputing = nanoseconds(100'000);
  std::erase(events, nullptr);
  const Picoseconds step = std::max({time_of(cost::kQuery), kShortestStep, thread.polls.time / kStepsToDouble});
  // A loop that waits for one thing ends with it, however it steps, so there the GPU can keep up with the host's
  // computing.
  const bool is_in_loop = std::exchange(thread.polls.events, events) == events && !events.empty();
  const Picoseconds unmatched = clock_lead() - thread.polls.clock_lead;
  const Picoseconds computing = is_in_loop && unmatched > kLeastComputing ? unmatched : Picoseconds(0);
  const Picoseconds end = now() + step + computing;
  thread.wait = {
      events, end - latency(), [=, this, &thread, then = std::move(then)] {
        const bool have_happened = all_have_happened(events);
        if (have_happened && (events.empty() || last_of(events).time <= std::max(end - latency(), seen_unasked_))) {
          if (!is_in_loop) spend(cost::kQuery);
          system_.scheduler().resume_host(last_of(events), events.empty() ? Picoseconds(0) : latency());
          if (thread.polls.time > Picoseconds(0)) observer_.on_host_wait();
          restart_polls(thread);
          if (then) then();
          return;
        }
        // Otherwise the GPU is waiting for the host, whose own work takes no time.
        if (have_happened || system_.scheduler().now() + latency() >= end) {
          catch_up(std::min(computing, end - now()));
          spend(std::max(end - now(), Picoseconds(0)));
          thread.polls.time += step;
        }
        throw CallFailed(Error::NotReady);
      }};
}

void HostTime::sleep(HostThread& thread, Picoseconds duration, std::vector<SharedEvent> work, bool is_alone) {
  std::erase(work, nullptr);
  const Picoseconds end = now() + duration;
  thread.wait = {work, end, [this, work, end, is_alone] {
                   // One thread's sleep does not hold up another's work; and kernels that spin cannot skip time.
                   const bool is_idle = all_have_happened(work);
                   if (is_idle ? !is_alone : system_.scheduler().now() < end) return;
                   catch_up(end - now());
                 }};
}

void HostTime::bring_gpu_up(HostThread& thread) {
  std::erase_if(gates_, [](const SharedEvent& gate) { return gate->time().has_value(); });
  if (!gates_.empty() && !thread.wait) thread.wait = {gates_, now(), [] {}, true};
}

void HostTime::catch_up(Picoseconds time) {
  const Picoseconds clock = system_.scheduler().host().clock;
  spend(time);
  system_.scheduler().set_host_clock(clock);
}

void HostTime::note_unasked_run(bool has_waited) {
  seen_unasked_ = system_.scheduler().now();
  if (has_waited && seen_unasked_ > now()) spend(seen_unasked_ - now());
}

}  // namespace warpsim::driver
