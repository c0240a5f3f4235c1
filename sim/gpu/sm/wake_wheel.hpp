#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "support/arithmetic.hpp"
#include "warpsim/warp_scheduler.hpp"

namespace warpsim {

/// The alarm clocks of one scheduler's warps. Nearly all waits are short, and cost a store and a load.
class WakeWheel {
 public:
  /// `at` is not before `now`, and every earlier alarm has been taken.
  void set(int warp, Cycles at, Cycles now) {
    if (at - now < Cycles(kSlots)) {
      slots_[slot_of(at)] |= bit(warp);
      occupied_ |= bit(slot_of(at));
    } else {
      distant_ |= bit(warp);
      distant_at_[warp] = at;
      first_distant_ = std::min(first_distant_, at);
    }
  }

  /// The warps that wake in cycle `now`.
  WarpSet take(Cycles now) {
    const int slot = slot_of(now);
    WarpSet woken = slots_[slot];
    slots_[slot] = 0;
    occupied_ &= ~bit(slot);
    if (now >= first_distant_) woken |= take_distant(now);
    return woken;
  }

  /// The first alarm from `now` on.
  [[nodiscard]] Cycles next(Cycles now) const {
    if (occupied_ == 0) return first_distant_;
    return std::min(first_distant_, now + Cycles(std::countr_zero(std::rotr(occupied_, slot_of(now)))));
  }

  [[nodiscard]] const void* end_of_near_alarms() const { return slots_.end(); }

 private:
  static constexpr int kSlots = 64;

  static int slot_of(Cycles cycle) { return static_cast<int>(cycle.count() & (kSlots - 1)); }

  WarpSet take_distant(Cycles now) {
    WarpSet woken = 0;
    first_distant_ = Cycles::never();
    for (const int warp : SetBits(distant_)) {
      if (distant_at_[warp] <= now) {
        woken |= bit(warp);
      } else {
        first_distant_ = std::min(first_distant_, distant_at_[warp]);
      }
    }
    distant_ &= ~woken;
    return woken;
  }

  std::uint64_t occupied_ = 0;
  Cycles first_distant_ = Cycles::never();
  WarpSet distant_ = 0;
  std::array<WarpSet, kSlots> slots_{};
  std::array<Cycles, 64> distant_at_{};
};

}  // namespace warpsim
