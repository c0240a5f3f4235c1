#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "isa/instruction.hpp"

// The opcode tables: what the timing model is told of each opcode. What it computes is in exec/.
namespace warpsim {

/// One instruction's usage in the making. It starts as its opcode's row says, with every operand one register wide.
struct Form {
  const Instruction& instruction;
  /// The operands' registers and constant are added afterwards, so `reads` and `writes` need only those not named.
  Usage usage;
  /// How many leading operands are written. The rest are read.
  std::size_t outputs = 0;
  std::vector<int> widths;

  [[nodiscard]] bool has(std::string_view modifier) const { return instruction.has(modifier); }
  [[nodiscard]] std::size_t operand_count() const { return instruction.operands.size(); }
  /// Throws InputError if there are too few.
  [[nodiscard]] const Operand& operand(std::size_t position) const;
  /// The operand spans this many registers; 0 hides it. For an address, 2 makes it 64 bits wide.
  void set_width(std::size_t position, int registers);
};

struct Opcode {
  std::string_view name;
  InstructionKind kind = InstructionKind::NoOperation;
  std::size_t outputs = 0;
  /// Adjusts the form by modifiers and operands, where they matter.
  void (*refine)(Form&) = nullptr;
  Arithmetic arithmetic = Arithmetic::Integer;
  int flops = 0;
};

// One table a family, each in its own file in opcodes/.
std::span<const Opcode> integer_opcodes();
std::span<const Opcode> control_opcodes();
std::span<const Opcode> memory_opcodes();
std::span<const Opcode> tma_opcodes();
std::span<const Opcode> floating_opcodes();
std::span<const Opcode> tensor_opcodes();
std::span<const Opcode> texture_opcodes();

/// Throws InputError for an opcode that is unknown or refused.
const Opcode& find_opcode(std::string_view name);
Usage derive_usage(const Opcode& opcode, const Instruction& instruction);

/// The bytes that a load, store or atomic moves for each lane, from its type modifier.
int access_bytes(const Instruction& instruction);

}  // namespace warpsim
