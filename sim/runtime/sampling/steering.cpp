#include "runtime/sampling/steering.hpp"

#include <algorithm>
#include <bitset>
#include <span>

namespace warpsim {
namespace {

constexpr std::size_t kWordBytes = 4;
constexpr std::size_t kMostParameterBytes = 32768;

using Registers = std::bitset<kMaxRegisters + kMaxUniformRegisters + 2 * kMaxPredicates>;

std::size_t first_bit_of(RegisterFile file) {
  switch (file) {
    case RegisterFile::General:
      return 0;
    case RegisterFile::Uniform:
      return kMaxRegisters;
    case RegisterFile::Predicate:
      return kMaxRegisters + kMaxUniformRegisters;
    default:
      return kMaxRegisters + kMaxUniformRegisters + kMaxPredicates;
  }
}

Registers registers_in(std::span<const RegisterRange> ranges) {
  Registers registers;
  for (const RegisterRange& range : ranges) {
    for (std::size_t i = 0; i < range.count; ++i) registers.set(first_bit_of(range.file) + range.first + i);
  }
  return registers;
}

bool is_guarded(const Instruction& instruction) {
  return instruction.guard.index != kNoRegister || instruction.guard.inverted;
}

Registers guard_of(const Instruction& instruction) {
  return instruction.guard.index == kNoRegister ? Registers()
                                                : registers_in(std::span(instruction.usage.reads).last(1));
}

bool only_computes(const Usage& usage) {
  return usage.kind == InstructionKind::Arithmetic || usage.kind == InstructionKind::Tensor ||
         usage.kind == InstructionKind::WarpGroupTensor;
}

/// All that a memory instruction reads, but for the data that it moves.
Registers addressing_of(const Instruction& instruction) {
  Registers registers;
  for (const RegisterRange& range : instruction.usage.reads) {
    const auto is_its_address = [&](const Operand& operand) {
      return operand.kind == OperandKind::Address && operand.index == range.first;
    };
    if (range.file != RegisterFile::General || std::ranges::any_of(instruction.operands, is_its_address)) {
      registers |= registers_in({&range, 1});
    }
  }
  return registers;
}

/// The inputs that decide what the timing model sees of it.
Registers timing_inputs_of(const Instruction& instruction, bool counts_lanes) {
  const Usage& usage = instruction.usage;
  if (only_computes(usage)) return counts_lanes ? guard_of(instruction) : Registers();
  if (usage.kind == InstructionKind::Shuffle) return guard_of(instruction);
  const bool moves_data =
      usage.kind == InstructionKind::Memory && !usage.memory.is_mbarrier && !usage.memory.is_surface;
  return moves_data ? addressing_of(instruction) : registers_in(usage.reads);
}

/// Memory is followed by space, and not by address: if one load of a space steers, all that is stored there does.
class Slicer {
 public:
  Slicer(const Program& program, const SteeringQuestion& question)
      : program_(program), question_(question), needed_before_(program.instructions.size() + 1) {
    found_.has_needed_result.resize(program.instructions.size());
  }

  Steering run() {
    do {
      has_grown_ = false;
      for (auto pc = static_cast<Pc>(program_.instructions.size()); pc-- > 0;) visit(pc);
    } while (has_grown_);
    return found_;
  }

 private:
  void grow(Registers& registers, const Registers& more) {
    has_grown_ = has_grown_ || (more & ~registers).any();
    registers |= more;
  }

  void visit(Pc pc) {
    const Instruction& instruction = program_.instructions[pc];
    const bool is_executed = question_.executed.empty() || question_.executed[pc];
    Registers needed = is_executed ? needed_after(pc) : needed_before_[pc + 1];
    const Registers writes = registers_in(instruction.usage.writes);
    const bool has_needed_result = is_executed && (needed & writes).any();
    if (is_executed && !is_guarded(instruction)) needed &= ~writes;

    if (has_needed_result || (is_executed && feeds_needed_memory(instruction.usage))) {
      found_.has_needed_result[pc] = true;
      needed |= registers_in(instruction.usage.reads);
      note_sources(instruction);
    }
    if (question_.steered.empty() || question_.steered[pc]) {
      const Registers inputs = timing_inputs_of(instruction, question_.counts_lanes);
      needed |= is_executed ? inputs : inputs & guard_of(instruction);
      if (is_executed && !only_computes(instruction.usage) && instruction.usage.constant) note_parameters(instruction);
    }
    if (!is_executed && !is_guarded(instruction) && instruction.usage.kind == InstructionKind::Branch) return;
    grow(needed_before_[pc], needed);
    grow(needed_anywhere_, needed);
    if (pc > 0 && program_.instructions[pc - 1].opcode == "CALL") grow(needed_after_calls_, needed);
  }

  [[nodiscard]] Registers needed_after(Pc pc) const {
    const Instruction& instruction = program_.instructions[pc];
    if (instruction.usage.kind != InstructionKind::Branch) return needed_before_[pc + 1];
    const std::string& opcode = instruction.opcode;
    const auto has_operand = [&](OperandKind kind) {
      return std::ranges::count(instruction.operands, kind, &Operand::kind) > 0;
    };
    const bool is_indirect = opcode.starts_with("BRX") ||
                             (opcode == "CALL" && (instruction.has("ABS") || has_operand(OperandKind::Register)));
    if (is_indirect) return needed_anywhere_;
    const bool always_leaves = !is_guarded(instruction) && instruction.usage.reads.empty() &&
                               instruction.operands.size() == (opcode == "BRA" ? 1 : 0) &&
                               (opcode == "EXIT" || opcode == "BRA");
    Registers needed = always_leaves ? Registers() : needed_before_[pc + 1];
    if (opcode == "RET") return needed | needed_after_calls_;
    for (const Operand& operand : instruction.operands) {
      if (operand.kind == OperandKind::Immediate && (opcode == "BRA" || opcode == "CALL")) return needed_anywhere_;
      if (operand.kind == OperandKind::Label && operand.value >= 0) needed |= needed_before_[operand.value];
    }
    return needed;
  }

  [[nodiscard]] bool feeds_needed_memory(const Usage& usage) const {
    if (usage.kind == InstructionKind::Tma || usage.kind == InstructionKind::RemoteStore) return needs_shared_;
    const MemoryUsage& memory = usage.memory;
    if (usage.kind != InstructionKind::Memory || memory.is_mbarrier) return false;
    if (memory.action == MemoryAction::AsyncCopy) return needs_shared_;
    if (memory.action == MemoryAction::Load || memory.action == MemoryAction::Prefetch) return false;
    return (needs_shared_ && may_reach(memory, MemorySpace::Shared)) ||
           (needs_local_ && may_reach(memory, MemorySpace::Local)) ||
           (needs_global_ && may_reach(memory, MemorySpace::Global));
  }

  static bool may_reach(const MemoryUsage& memory, MemorySpace space) {
    return memory.space == space || memory.space == MemorySpace::Generic;
  }

  void raise(bool& flag, bool condition) {
    has_grown_ = has_grown_ || (condition && !flag);
    flag = flag || condition;
  }

  /// Of an instruction whose result is needed: where else than from registers that comes.
  void note_sources(const Instruction& instruction) {
    const Usage& usage = instruction.usage;
    const MemoryUsage& memory = usage.memory;
    note_parameters(instruction);
    const bool reads_memory = usage.kind == InstructionKind::Memory && !memory.is_mbarrier &&
                              memory.action != MemoryAction::Store && memory.action != MemoryAction::Reduction;
    const bool reads_global = reads_memory && may_reach(memory, MemorySpace::Global);
    const bool copies = usage.kind == InstructionKind::Tma;
    raise(needs_global_, reads_global || copies || usage.kind == InstructionKind::Texture);
    raise(needs_local_, reads_memory && may_reach(memory, MemorySpace::Local));
    raise(needs_shared_,
          (reads_memory && may_reach(memory, MemorySpace::Shared)) || usage.kind == InstructionKind::WarpGroupTensor);
    found_.depends_on_data |= needs_global_ || std::ranges::any_of(instruction.operands, &Operand::is_clock);
    found_.depends_on_other_blocks |=
        reads_global && (memory.action == MemoryAction::Atomic || instruction.has("GPU") || instruction.has("SYS"));
  }

  void note_parameters(const Instruction& instruction) {
    for (const Operand& operand : instruction.operands) {
      if (operand.kind != OperandKind::Constant || operand.bank != 0) continue;
      const std::int64_t offset = operand.value - program_.parameter_base;
      const bool is_indexed = operand.index != kNoRegister || operand.uniform != kNoRegister;
      if (offset < 0 && !is_indexed) continue;
      const bool is_wide = std::ranges::any_of(instruction.usage.writes, [](auto range) { return range.count > 1; }) ||
                           instruction.usage.arithmetic == Arithmetic::Fp64;
      const std::size_t first = static_cast<std::size_t>(std::max<std::int64_t>(offset, 0)) / kWordBytes;
      const std::size_t end = is_indexed ? kMostParameterBytes / kWordBytes : first + (is_wide ? 2 : 1);
      std::vector<bool>& words = found_.parameter_words;
      words.resize(std::max({words.size(), first, end}));
      for (std::size_t word = first; word < end; ++word) words[word] = true;
    }
  }

  const Program& program_;
  const SteeringQuestion& question_;
  std::vector<Registers> needed_before_;  ///< by pc
  Registers needed_anywhere_;
  Registers needed_after_calls_;
  bool needs_global_ = false;
  bool needs_shared_ = false;
  bool needs_local_ = false;
  bool has_grown_ = false;
  Steering found_;
};

}  // namespace

Steering find_steering(const Program& program, const SteeringQuestion& question) {
  if (program.origin != ProgramOrigin::SyntheticTrace) return Slicer(program, question).run();
  // Its addresses and paths are expressions, in which no register shows.
  return {.has_needed_result = std::vector(program.instructions.size(), true),
          .parameter_words = std::vector(kMostParameterBytes / kWordBytes, true),
          .depends_on_data = true};
}

Program without_values(const Program& program) {
  const Steering steering = find_steering(program, {.counts_lanes = true});
  Program lean = program;
  for (std::size_t pc = 0; pc < lean.instructions.size(); ++pc) {
    Instruction& instruction = lean.instructions[pc];
    if (steering.has_needed_result[pc] || !only_computes(instruction.usage)) continue;
    if (instruction.usage.kind == InstructionKind::WarpGroupTensor) {
      // With no result it still gathers its warpgroup.
      instruction.operands[0].index = kNoRegister;
    } else {
      instruction = {
          .text = instruction.text, .source = instruction.source, .opcode = "NOP", .guard = instruction.guard};
    }
  }
  return lean;
}

}  // namespace warpsim
