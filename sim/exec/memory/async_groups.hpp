#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "isa/usage.hpp"

namespace warpsim::exec {

/// A moment on one element of the race checker's vector clocks.
struct Epoch {
  std::uint32_t time = 0;
  std::uint32_t agent = 0;

  [[nodiscard]] bool is_known_to(std::span<const std::uint32_t> clock) const {
    return time == 0 || (agent < clock.size() && clock[agent] >= time);
  }
};

/// One warp's asynchronous accesses of one kind, numbered from 1, and the moments at which they were seen to end.
class AsyncGroups {
 public:
  std::uint32_t add() { return ++count_; }
  [[nodiscard]] std::uint32_t count() const { return count_; }

  void commit(int counter) {
    counter_ = counter;
    commits_.push_back(count_);
  }

  /// The warp has waited, `now`, for all but the latest `allowed` groups that `counter` counts.
  void await(int counter, std::size_t allowed, Epoch now) {
    const bool counts_these = counter == counter_ || counter_ == ControlBits::kNoCounter;
    if (counts_these && commits_.size() > allowed) note(waits_, commits_[commits_.size() - 1 - allowed], now);
  }
  void await_all(Epoch now) { note(waits_, count_, now); }
  /// The first `count` count towards an mbarrier's phase.
  void signal(std::uint32_t count, Epoch phase_end) { signals_.push_back({count, phase_end}); }

  [[nodiscard]] bool has_ended(std::uint32_t number, std::span<const std::uint32_t> clock) const {
    const auto is_known = [clock](const End& end) { return end.seen.is_known_to(clock); };
    const auto wait = std::ranges::lower_bound(waits_, number, {}, &End::count);
    return (wait != waits_.end() && is_known(*wait)) ||
           std::any_of(std::ranges::lower_bound(signals_, number, {}, &End::count), signals_.end(), is_known);
  }

 private:
  struct End {
    std::uint32_t count;
    Epoch seen;
  };

  static void note(std::vector<End>& ends, std::uint32_t count, Epoch seen) {
    if (ends.empty() || ends.back().count < count) ends.push_back({count, seen});
  }

  std::uint32_t count_ = 0;
  int counter_ = ControlBits::kNoCounter;
  std::vector<std::uint32_t> commits_;
  std::vector<End> waits_;
  std::vector<End> signals_;
};

}  // namespace warpsim::exec
