#include "runtime/sampling/needed_registers.hpp"

#include <algorithm>
#include <utility>

namespace warpsim {
namespace {

constexpr std::size_t kFirstPredicate = kMaxRegisters + kMaxUniformRegisters;

std::size_t first_bit_of(RegisterFile file) {
  switch (file) {
    case RegisterFile::General:
      return 0;
    case RegisterFile::Uniform:
      return kMaxRegisters;
    case RegisterFile::Predicate:
      return kFirstPredicate;
    default:
      return kFirstPredicate + kMaxPredicates;
  }
}

/// Whether each lane's results come from its own inputs alone.
bool is_lanewise(const Instruction& instruction) {
  const auto is_of_warp = [](const RegisterRange& range) {
    return range.file == RegisterFile::Uniform || range.file == RegisterFile::UniformPredicate;
  };
  return instruction.usage.kind == InstructionKind::Arithmetic && instruction.opcode != "VOTE" &&
         instruction.opcode != "FSWZADD" && std::ranges::none_of(instruction.usage.writes, is_of_warp);
}

}  // namespace

RegisterSet registers_in(std::span<const RegisterRange> ranges) {
  RegisterSet registers;
  for (const RegisterRange& range : ranges) {
    for (std::size_t i = 0; i < range.count; ++i) registers.set(first_bit_of(range.file) + range.first + i);
  }
  return registers;
}

RegisterSet guard_of(const Instruction& instruction) {
  if (instruction.guard.index == kNoRegister) return {};
  return registers_in(std::span(instruction.usage.reads).last(1));
}

std::size_t NeededRegisters::condition_of(const Instruction& instruction) {
  const Operand& guard = instruction.guard;
  if (guard.index == kNoRegister) return kAlways;
  const std::size_t predicate = guard.index + (guard.kind == OperandKind::UniformPredicate ? kMaxPredicates : 0);
  return 2 * predicate + (guard.inverted ? 1 : 0);
}

bool NeededRegisters::add(const NeededRegisters& more) {
  bool has_grown = false;
  for (std::size_t condition = 0; condition <= kAlways; ++condition) {
    const RegisterSet both = sets_[condition] | more.sets_[condition];
    has_grown |= std::exchange(sets_[condition], both) != both;
  }
  return has_grown;
}

void NeededRegisters::add_under_guard(const Instruction& instruction, const RegisterSet& registers) {
  sets_[condition_of(instruction)] |= registers;
  add(guard_of(instruction));
}

bool NeededRegisters::step_back_over(const Instruction& instruction, bool is_executed) {
  const bool never_executes = instruction.guard.index == kNoRegister && instruction.guard.inverted;
  if (never_executes || instruction.usage.writes.empty()) return false;
  const RegisterSet writes = registers_in(instruction.usage.writes);
  // A condition is about a predicate's value afterwards.
  for (std::size_t condition = 0; condition < kAlways; ++condition) {
    if (writes[kFirstPredicate + condition / 2]) sets_[kAlways] |= std::exchange(sets_[condition], {});
  }

  const RegisterSet reads = registers_in(instruction.usage.reads);
  const std::size_t guard = condition_of(instruction);
  if (guard != kAlways) {
    bool is_needed = false;
    for (std::size_t condition = 0; condition <= kAlways; ++condition) {
      is_needed = is_needed || (condition != (guard ^ 1U) && (sets_[condition] & writes).any());
    }
    sets_[guard ^ 1U] |= sets_[kAlways] & writes;
    sets_[kAlways] &= ~writes;
    sets_[guard] &= ~writes;
    if (is_needed) add_under_guard(instruction, is_executed ? reads : RegisterSet());
    return is_needed;
  }
  const bool keeps_conditions = is_lanewise(instruction);
  bool is_needed = false;
  for (RegisterSet& set : sets_) {
    if ((set & writes).none()) continue;
    is_needed = true;
    set &= ~writes;
    if (keeps_conditions) set |= reads;
  }
  if (is_needed && !keeps_conditions) add(reads);
  return is_needed;
}

}  // namespace warpsim
