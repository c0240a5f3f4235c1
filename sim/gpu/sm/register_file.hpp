#pragma once

#include <algorithm>
#include <array>

#include "gpu/plan/kernel_plan.hpp"

namespace warpsim {

/// The read ports of one scheduler's register banks.
class RegisterPorts {
 public:
  explicit RegisterPorts(const RegisterFileConfig& config) : read_window_(config.read_window), banks_(config.banks) {}

  /// Returns how long the reads overrun their window, which holds up the scheduler.
  Cycles read(const BankReads& reads, Cycles now) {
    Cycles finish;
    for (int bank = 0; bank < banks_; ++bank) {
      free_at_[bank] = std::max(free_at_[bank], now) + Cycles(reads[bank]);
      finish = std::max(finish, free_at_[bank] * static_cast<int>(reads[bank] != 0));
    }
    return std::max(Cycles(0), finish - now - read_window_);
  }

 private:
  Cycles read_window_;
  int banks_;
  std::array<Cycles, kMostRegisterBanks> free_at_{};
};

}  // namespace warpsim
