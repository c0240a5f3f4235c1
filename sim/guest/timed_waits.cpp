// The C library's sleeps and deadlines, which go by the program's clocks and not the real ones.
#include <pthread.h>
#include <semaphore.h>
#include <sys/timerfd.h>
#include <threads.h>

#include <cerrno>
#include <cstdarg>

#include "guest/clocks.hpp"
#include "guest/connection.hpp"
#include "guest/entry.hpp"
#include "guest/signalling.hpp"

namespace warpsim::guest {
namespace {

/// A longer wait is for ever, and must not overflow.
constexpr time_t kLastSecond = 1LL << 33;
/// While the clock stands, a deadline comes no nearer, so a waiter looks only this often.
constexpr std::int64_t kShortestWaitWhileHeld = 200'000;

bool is_ordinary(const timespec* time) {
  return time != nullptr && time->tv_sec >= 0 && time->tv_sec < kLastSecond && time->tv_nsec >= 0 &&
         time->tv_nsec < kNanosecondsPerSecond;
}

timespec later_by(const timespec& time, std::int64_t more) {
  return as_timespec(std::max<std::int64_t>(1, as_nanoseconds(time) + more));
}

itimerspec real_setting(itimerspec setting, bool is_absolute) {
  if (is_absolute && is_ordinary(&setting.it_value) && as_nanoseconds(setting.it_value) > 0) {
    setting.it_value = later_by(setting.it_value, clock_lag());
  }
  return setting;
}

enum class Outcome : std::uint8_t { Ended, TimedOut, Early };

/// Calls `wait(real deadline)`, which returns whether it timed out.
template <class Wait>
Outcome wait_once(const timespec* deadline, const Wait& wait) {
  if (!is_ordinary(deadline)) return wait(deadline) ? Outcome::TimedOut : Outcome::Ended;
  Channel* const connected = channel();
  const bool is_held = connected != nullptr && connected->clock.is_held();
  const std::int64_t lag = clock_lag() + (is_held ? kShortestWaitWhileHeld : 0);
  const timespec real_deadline = later_by(*deadline, lag);
  return !wait(&real_deadline) ? Outcome::Ended : clock_lag() > lag ? Outcome::Early : Outcome::TimedOut;
}

/// For a wait that can be begun again with nothing lost. `wait` returns an error number.
template <class Wait>
int wait_until(const timespec* deadline, const Wait& wait, int timed_out = ETIMEDOUT) {
  int error = 0;
  while (wait_once(deadline, [&](const timespec* real) { return (error = wait(real)) == timed_out; }) ==
         Outcome::Early) {
  }
  return error;
}

/// Likewise, for one that returns -1 and sets errno.
template <class Wait>
long wait_setting_errno(const timespec* deadline, const Wait& wait) {
  long result = 0;
  const int error = wait_until(deadline, [&](const timespec* real) { return (result = wait(real)) < 0 ? errno : 0; });
  if (error != 0) errno = error;
  return result;
}

/// A signal may come between two waits on a condition, so one that ends early is passed off as a spurious waking.
template <class Wait>
int wait_on_condition(const timespec* deadline, const Wait& wait, int timed_out = ETIMEDOUT) {
  int error = 0;
  const Outcome outcome = wait_once(deadline, [&](const timespec* real) { return (error = wait(real)) == timed_out; });
  return outcome == Outcome::Early ? 0 : error;
}

/// Returns an error number.
int sleep_for(Channel& connected, std::int64_t duration, timespec* left) {
  const std::int64_t began = real_time(connected);
  const std::int64_t end = connected.clock.at(began) + duration;
  if (drives_gpu()) warpsim_call(Api::Guest, kSleepCall, {static_cast<Word>(duration)});
  int error = 0;
  for (std::int64_t rest = 0; error == 0 && (rest = end - connected.clock.at(real_time(connected))) > 0;) {
    if (connected.is_stalled && real_time(connected) >= began + duration) {
      note_early_waking(real_time(connected) - end);
      break;
    }
    const timespec step = as_timespec(connected.clock.is_held() ? std::max(rest, kShortestWaitWhileHeld) : rest);
    error = ORIGINAL(clock_nanosleep)(CLOCK_MONOTONIC, 0, &step, nullptr);
  }
  if (error != 0 && left != nullptr) {
    *left = as_timespec(std::max<std::int64_t>(0, end - connected.clock.at(real_time(connected))));
  }
  return error;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved names
extern "C" {

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  const bool is_absolute = (flags & TIMER_ABSTIME) != 0;
  if (!is_ordinary(time) || clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID) {
    return ORIGINAL(clock_nanosleep)(clock, flags, time, left);
  }
  if (channel() == nullptr) {
    const timespec real = is_absolute ? later_by(*time, clock_lag()) : *time;
    return ORIGINAL(clock_nanosleep)(clock, flags, &real, left);
  }
  if (!is_absolute) return sleep_for(*channel(), as_nanoseconds(*time), left);
  timespec now{};
  if (clock_gettime(clock, &now) != 0) return errno;
  // Python sleeps until now plus a duration. Rounding up takes out the moment that has passed since.
  constexpr std::int64_t kGrain = 100'000;
  const std::int64_t rest = as_nanoseconds(*time) - as_nanoseconds(now);
  return rest <= 0 ? 0 : sleep_for(*channel(), (rest + kGrain - 1) / kGrain * kGrain, nullptr);
}

int nanosleep(const timespec* time, timespec* left) {
  const int error = clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

int thrd_sleep(const timespec* time, timespec* left) {
  const int error = clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);
  return error == 0 ? 0 : error == EINTR ? -1 : -2;
}

int usleep(useconds_t microseconds) {
  const timespec time = as_timespec(std::int64_t{microseconds} * 1000);
  return nanosleep(&time, nullptr);
}

unsigned sleep(unsigned seconds) {
  timespec time{seconds, 0};
  return nanosleep(&time, &time) == 0 ? 0 : static_cast<unsigned>(time.tv_sec);
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline) {
  return wait_on_condition(
      deadline, [&](const timespec* real) { return ORIGINAL(pthread_cond_timedwait)(condition, mutex, real); });
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* deadline) {
  return wait_on_condition(
      deadline, [&](const timespec* real) { return ORIGINAL(pthread_cond_clockwait)(condition, mutex, clock, real); });
}

int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* deadline) {
  return wait_on_condition(
      deadline, [&](const timespec* real) { return ORIGINAL(cnd_timedwait)(condition, mutex, real); }, thrd_timedout);
}

#define TIMED_LOCK(kind, object, action)                                                                              \
  int pthread_##kind##_timed##action(object* lock, const timespec* deadline) noexcept {                               \
    return wait_until(deadline,                                                                                       \
                      [&](const timespec* real) { return ORIGINAL(pthread_##kind##_timed##action)(lock, real); });    \
  }                                                                                                                   \
  int pthread_##kind##_clock##action(object* lock, clockid_t clock, const timespec* deadline) noexcept {              \
    return wait_until(                                                                                                \
        deadline, [&](const timespec* real) { return ORIGINAL(pthread_##kind##_clock##action)(lock, clock, real); }); \
  }
// NOLINTBEGIN(bugprone-macro-parentheses): `object` is a type
TIMED_LOCK(mutex, pthread_mutex_t, lock)
TIMED_LOCK(rwlock, pthread_rwlock_t, rdlock)
TIMED_LOCK(rwlock, pthread_rwlock_t, wrlock)
// NOLINTEND(bugprone-macro-parentheses)

int pthread_timedjoin_np(pthread_t other, void** result, const timespec* deadline) {
  return wait_until(deadline,
                    [&](const timespec* real) { return ORIGINAL(pthread_timedjoin_np)(other, result, real); });
}

int pthread_clockjoin_np(pthread_t other, void** result, clockid_t clock, const timespec* deadline) {
  return wait_until(deadline,
                    [&](const timespec* real) { return ORIGINAL(pthread_clockjoin_np)(other, result, clock, real); });
}

int mtx_timedlock(mtx_t* mutex, const timespec* deadline) {
  return wait_until(
      deadline, [&](const timespec* real) { return ORIGINAL(mtx_timedlock)(mutex, real); }, thrd_timedout);
}

int sem_timedwait(sem_t* semaphore, const timespec* deadline) {
  return static_cast<int>(
      wait_setting_errno(deadline, [&](const timespec* real) { return ORIGINAL(sem_timedwait)(semaphore, real); }));
}

int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* deadline) {
  return static_cast<int>(wait_setting_errno(
      deadline, [&](const timespec* real) { return ORIGINAL(sem_clockwait)(semaphore, clock, real); }));
}

int timerfd_settime(int timer, int flags, const itimerspec* setting, itimerspec* earlier) noexcept {
  const itimerspec real = real_setting(*setting, (flags & TFD_TIMER_ABSTIME) != 0);
  return ORIGINAL(timerfd_settime)(timer, flags, &real, earlier);
}

int timer_settime(timer_t timer, int flags, const itimerspec* setting, itimerspec* earlier) noexcept {
  const itimerspec real = real_setting(*setting, (flags & TIMER_ABSTIME) != 0);
  return ORIGINAL(timer_settime)(timer, flags, &real, earlier);
}

/// std::future and std::atomic wait on futexes through this.
long syscall(long number, ...) noexcept {  // NOLINT(cert-dcl50-cpp,modernize-avoid-variadic-functions)
  std::array<long, 6> word{};
  va_list words;
  va_start(words, number);
  for (long& one : word) one = va_arg(words, long);
  va_end(words);
  const auto call = [&](auto fourth) {
    return ORIGINAL(syscall)(number, word[0], word[1], word[2], fourth, word[4], word[5]);
  };
  if (number != SYS_futex || (static_cast<int>(word[1]) & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET) return call(word[3]);
  return wait_setting_errno(reinterpret_cast<const timespec*>(word[3]), call);  // NOLINT(performance-no-int-to-ptr)
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace warpsim::guest
