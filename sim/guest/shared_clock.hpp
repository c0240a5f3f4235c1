#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace warpsim::guest {

/// A program's clock, in memory that it shares with warpsim. It runs with the real one while the program computes, and
/// stands while anyone holds it, but for the simulated time that warpsim adds. Times are nanoseconds since it was made;
/// callers give the real one. It takes no lock, since signal handlers read clocks.
class SharedClock {
 public:
  /// For the program. It never goes back, whichever thread asks.
  std::int64_t show(std::int64_t real) {
    const std::int64_t time = at(real);
    std::int64_t shown = latest_shown_.load();
    while (shown < time && !latest_shown_.compare_exchange_weak(shown, time)) {
    }
    return std::max(shown, time);
  }

  [[nodiscard]] std::int64_t at(std::int64_t real) const { return time_in(state_.load(), real); }
  [[nodiscard]] bool is_held() const { return holds_in(state_.load()) > 0; }

  void hold(std::int64_t real) { change_holds(real, 1); }
  void release(std::int64_t real) { change_holds(real, -1); }

  void change_holds(std::int64_t real, int change) {
    update([=](std::int64_t state) {
      const std::int64_t holds = std::max<std::int64_t>(0, holds_in(state) + change);
      return packed(time_in(state, real) - (holds > 0 ? 0 : real), holds);
    });
  }

  // These two change only a clock that is held.
  void advance_to(std::int64_t time) {
    update([time](std::int64_t state) {
      return holds_in(state) == 0 ? state : packed(std::max(time, value_in(state)), holds_in(state));
    });
  }
  /// Takes back time that was spent waiting, as far as the program has not seen it.
  void rewind_to(std::int64_t time) {
    time = std::max(time, latest_shown_.load());
    update([time](std::int64_t state) {
      return holds_in(state) == 0 ? state : packed(std::min(time, value_in(state)), holds_in(state));
    });
  }

  /// Lets it run, whoever holds it.
  void free(std::int64_t real) {
    update([real](std::int64_t state) { return packed(time_in(state, real) - real, 0); });
  }

 private:
  static constexpr int kHoldBits = 11;

  // The state is a count of holds, and the time if there are any, or else its distance from the real one.
  static std::int64_t packed(std::int64_t value, std::int64_t holds) { return value * (1 << kHoldBits) + holds; }
  static std::int64_t holds_in(std::int64_t state) { return state & ((1 << kHoldBits) - 1); }
  static std::int64_t value_in(std::int64_t state) { return state >> kHoldBits; }
  static std::int64_t time_in(std::int64_t state, std::int64_t real) {
    return value_in(state) + (holds_in(state) > 0 ? 0 : real);
  }

  template <class Change>
  void update(const Change& change) {
    std::int64_t state = state_.load();
    while (!state_.compare_exchange_weak(state, change(state))) {
    }
  }

  std::atomic<std::int64_t> state_ = 0;
  std::atomic<std::int64_t> latest_shown_ = 0;
};

}  // namespace warpsim::guest
