#pragma once

#include <array>
#include <bitset>
#include <cstddef>

#include <span>

#include "isa/instruction.hpp"

namespace warpsim {

/// Of all four files.
using RegisterSet = std::bitset<kMaxRegisters + kMaxUniformRegisters + 2 * kMaxPredicates>;

RegisterSet registers_in(std::span<const RegisterRange> ranges);
/// Empty if it has none.
RegisterSet guard_of(const Instruction& instruction);

/// The registers whose values are needed at one place in a program, some only in the lanes where a predicate holds.
/// Compilers use one register for an address under a guard and for data elsewhere, so without that nearly any address
/// would seem to come from data.
class NeededRegisters {
 public:
  /// Returns whether that adds any.
  bool add(const NeededRegisters& more);
  void add(const RegisterSet& registers) { sets_[kAlways] |= registers; }
  /// Only where the instruction's guard holds.
  void add_under_guard(const Instruction& instruction, const RegisterSet& registers);
  /// Goes from after the instruction to before it. Returns whether any of its results is needed.
  /// One that is not executed has a guard, and what it would have read is not added.
  bool step_back_over(const Instruction& instruction, bool is_executed);

 private:
  /// A predicate, and then its negation, for each of both files.
  static constexpr std::size_t kAlways = std::size_t{4} * kMaxPredicates;

  static std::size_t condition_of(const Instruction& instruction);

  std::array<RegisterSet, kAlways + 1> sets_;  ///< by condition
};

}  // namespace warpsim
