// The C library's clocks, as the program would see them beside a card.
#include "guest/clocks.hpp"

#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>

#include "guest/connection.hpp"
#include "guest/entry.hpp"
#include "guest/signalling.hpp"

namespace warpsim::guest {
namespace {

constinit thread_local std::int64_t earliest_time = 0;
constinit thread_local std::int64_t latest_processor_time = 0;
constinit thread_local long page_faults = 0;

/// Bringing managed pages back from a GPU takes time, which must show on the first clock that is read afterwards.
void report_touches(const Channel& connected) {
  if (!connected.has_managed_memory || !drives_gpu()) return;
  rusage usage{};
  ORIGINAL(getrusage)(RUSAGE_SELF, &usage);
  if (page_faults != usage.ru_minflt) warpsim_call(Api::Guest, kTouchCall, {});
  page_faults = usage.ru_minflt;
}

/// `clock` counts elapsed time.
void read_elapsed(Channel& connected, clockid_t clock, timespec& time) {
  // How far each clock is from the channel's. Reading both every time would let the sum jitter, and go back.
  static constinit std::array<std::atomic<std::int64_t>, CLOCK_TAI + 1> origins{};
  report_touches(connected);
  connected.clock_reads.fetch_add(1, std::memory_order_relaxed);
  if (std::int64_t unknown = 0; origins[clock] == 0) {
    ORIGINAL(clock_gettime)(clock, &time);
    origins[clock].compare_exchange_strong(unknown, as_nanoseconds(time) - real_time(connected) + lag_before_process());
  }
  time = as_timespec(origins[clock] + std::max(connected.clock.show(real_time(connected)), earliest_time));
}

int read_clock(clockid_t clock, timespec& time) {
  const bool is_processor_time = clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  const int failure = ORIGINAL(clock_gettime)(clock, &time);
  if (failure != 0 || clock < 0 || clock > CLOCK_TAI) return failure;
  if (is_processor_time) {
    std::int64_t used = as_nanoseconds(time) + processor_time_of_calls(clock == CLOCK_THREAD_CPUTIME_ID);
    if (clock == CLOCK_PROCESS_CPUTIME_ID) used = latest_processor_time = std::max(used, latest_processor_time);
    time = as_timespec(std::max<std::int64_t>(used, 0));
  } else if (Channel* const connected = channel()) {
    read_elapsed(*connected, clock, time);
  } else {
    time = as_timespec(as_nanoseconds(time) - clock_lag());
  }
  return 0;
}

std::int64_t nanoseconds_on(clockid_t clock) {
  timespec time{};
  read_clock(clock, time);
  return as_nanoseconds(time);
}

timeval as_timeval(std::int64_t time) { return {time / kNanosecondsPerSecond, time % kNanosecondsPerSecond / 1000}; }

}  // namespace

void note_early_waking(std::int64_t lag) { earliest_time = real_time(*channel()) - lag; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved names
extern "C" {

int clock_gettime(clockid_t clock, timespec* time) noexcept { return read_clock(clock, *time); }

int gettimeofday(timeval* __restrict time, void* __restrict zone) noexcept {
  timeval* const volatile given = time;  // the declaration says that it is never null, but it may be
  const int failure = ORIGINAL(gettimeofday)(time, zone);
  if (failure == 0 && given != nullptr) *given = as_timeval(nanoseconds_on(CLOCK_REALTIME));
  return failure;
}

time_t time(time_t* also) noexcept {
  const time_t now = nanoseconds_on(CLOCK_REALTIME) / kNanosecondsPerSecond;
  if (also != nullptr) *also = now;
  return now;
}

int timespec_get(timespec* time, int base) noexcept {
  return base == TIME_UTC && read_clock(CLOCK_REALTIME, *time) == 0 ? base : ORIGINAL(timespec_get)(time, base);
}

clock_t clock() noexcept { return nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) / (kNanosecondsPerSecond / CLOCKS_PER_SEC); }

int getrusage(int who, rusage* usage) noexcept {
  const int failure = ORIGINAL(getrusage)(who, usage);
  if (failure != 0 || who == RUSAGE_CHILDREN) return failure;
  const std::int64_t user = as_nanoseconds({usage->ru_utime.tv_sec, usage->ru_utime.tv_usec * 1000});
  usage->ru_utime = as_timeval(user + std::max<std::int64_t>(0, processor_time_of_calls(who == RUSAGE_THREAD)));
  return 0;
}

clock_t times(tms* usage) noexcept {
  const std::int64_t tick = kNanosecondsPerSecond / sysconf(_SC_CLK_TCK);
  const clock_t elapsed = ORIGINAL(times)(usage);
  if (usage != nullptr) usage->tms_utime += std::max<std::int64_t>(0, processor_time_of_calls(false)) / tick;
  return elapsed - clock_lag() / tick;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace warpsim::guest
