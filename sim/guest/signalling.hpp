#pragma once

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>

#include "guest/protocol.hpp"

namespace warpsim::guest {

inline constexpr std::int64_t kNanosecondsPerSecond = 1'000'000'000;

inline std::int64_t as_nanoseconds(const timespec& time) { return time.tv_sec * kNanosecondsPerSecond + time.tv_nsec; }
inline timespec as_timespec(std::int64_t time) { return {time / kNanosecondsPerSecond, time % kNanosecondsPerSecond}; }

/// Call it after changing the value.
inline void announce(Signal& signal) {
  if (signal.sleepers.load() > 0) syscall(SYS_futex, &signal.value, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

/// Waking a sleeper takes longer than most calls do. `now` gives real nanoseconds. Returns whether the value has
/// changed.
template <class Now>
bool await_briefly(const Signal& signal, std::uint32_t value, const Now& now) {
  constexpr std::int64_t kLongest = 50'000;
  for (const std::int64_t end = now() + kLongest; signal.value.load() == value && now() < end;) sched_yield();
  return signal.value.load() != value;
}

/// Sleeps for no longer than `nanoseconds`, and returns whether the value has changed.
inline bool await_change(Signal& signal, std::uint32_t value, std::int64_t nanoseconds) {
  const timespec longest = as_timespec(nanoseconds);
  ++signal.sleepers;
  syscall(SYS_futex, &signal.value, FUTEX_WAIT, value, &longest, nullptr, 0);
  --signal.sleepers;
  return signal.value.load() != value;
}

}  // namespace warpsim::guest
