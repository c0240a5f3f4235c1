#pragma once

#include <algorithm>
#include <array>

#include "gpu/plan/kernel_plan.hpp"

namespace warpsim {

/// The read ports of one scheduler's register banks.
class RegisterPorts {
 public:
  explicit RegisterPorts(Cycles read_window) : read_window_(read_window) {}

  /// Returns how long the reads overrun their window, which holds up the scheduler.
  Cycles read(const BankReads& reads, Cycles now) {
    Cycles finish = now + read_window_;
    for (int i = 0; i < reads.count; ++i) {
      Cycles& free_at = free_at_[reads.banks[i]];
      free_at = std::max(free_at, now) + Cycles(1);
      finish = std::max(finish, free_at);
    }
    return finish - now - read_window_;
  }

 private:
  Cycles read_window_;
  std::array<Cycles, 16> free_at_{};
};

}  // namespace warpsim
