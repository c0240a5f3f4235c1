#include "frontend/accelsim/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "frontend/accelsim/trace_format.hpp"
#include "isa/opcode.hpp"

namespace warpsim::accelsim {
namespace {

/// Accel-Sim's parser stops at more.
constexpr std::size_t kMostResultsWritten = 1;
constexpr std::size_t kMostSourcesWritten = 4;

struct SpeltRegisters {
  std::vector<std::uint16_t> results;
  std::vector<std::uint16_t> sources;
};

std::string counted_registers(std::vector<std::uint16_t> registers, std::size_t most) {
  registers.resize(std::min(registers.size(), most));
  std::string text = std::to_string(registers.size());
  for (const std::uint16_t number : registers) {
    // A synthetic kernel may have a real R255.
    text +=
        fmt::format(" R{}", number == kNoRegister ? kTracedZeroRegister : std::min(+number, kTracedZeroRegister - 1));
  }
  return text;
}

SpeltRegisters registers_of_operands(const Instruction& instruction) {
  const Opcode& opcode = find_opcode(instruction.opcode);
  Form form{instruction, {}, opcode.outputs, std::vector<int>(instruction.operands.size(), 1)};
  if (opcode.refine != nullptr) opcode.refine(form);
  SpeltRegisters registers;
  for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
    const Operand& operand = instruction.operands[i];
    const bool is_indexed_constant = operand.kind == OperandKind::Constant && operand.index != kNoRegister;
    if (operand.kind == OperandKind::Register || operand.kind == OperandKind::Address || is_indexed_constant) {
      (i < form.outputs ? registers.results : registers.sources).push_back(operand.index);
    }
  }
  return registers;
}

SpeltRegisters registers_of_usage(const Usage& usage) {
  SpeltRegisters registers;
  // A synthetic trace's addresses come from no register.
  if (usage.kind == InstructionKind::Memory) registers.sources.push_back(kNoRegister);
  for (const RegisterRange& range : usage.writes) registers.results.push_back(range.first);
  for (const RegisterRange& range : usage.reads) registers.sources.push_back(range.first);
  if (registers.results.empty() && usage.kind == InstructionKind::Shuffle) registers.results.push_back(kNoRegister);
  return registers;
}

std::string mnemonic_of_access(const MemoryUsage& memory) {
  const bool is_shared = memory.space == MemorySpace::Shared;
  const int bits = 8 * memory.bytes_per_lane;
  const std::string type = bits == 32 ? "" : fmt::format(".{}{}", bits < 32 ? "U" : "", bits);
  if (memory.action == MemoryAction::Load) return (is_shared ? "LDS" : "LDG.E") + type;
  if (memory.action == MemoryAction::Store) return (is_shared ? "STS" : "STG.E") + type;
  if (is_shared) return "ATOMS.ADD" + type;
  return fmt::format("{}.E.ADD{}.STRONG.GPU", memory.action == MemoryAction::Atomic ? "ATOMG" : "RED", type);
}

/// A synthetic trace's operation becomes an instruction of the same class.
std::string mnemonic_of_usage(const Usage& usage) {
  static constexpr EnumArray<Arithmetic, std::string_view> kTypical{
      {"FFMA", "HFMA2", "DFMA", "IADD3", "IMAD", "MUFU.RCP", "I2F", "UIADD3"}};
  if (usage.kind == InstructionKind::Memory) return mnemonic_of_access(usage.memory);
  if (usage.kind == InstructionKind::Tensor) return "HMMA.16816.F32";
  return std::string(usage.kind == InstructionKind::Shuffle ? "SHFL.IDX" : kTypical[usage.arithmetic]);
}

std::string mnemonic_of(const Instruction& instruction) {
  if (instruction.opcode == "TRACE") return mnemonic_of_usage(instruction.usage);
  if (instruction.modifiers.empty()) return instruction.opcode;
  return fmt::format("{}.{}", instruction.opcode, fmt::join(instruction.modifiers, "."));
}

std::string immediates_of(const Instruction& instruction) {
  const std::vector<Operand>& operands = instruction.operands;
  const auto value_at = [&](std::size_t position) {
    return position < operands.size() && operands[position].kind == OperandKind::Immediate ? operands[position].value
                                                                                           : 0;
  };
  const InstructionKind kind = instruction.usage.kind;
  if (kind == InstructionKind::Sleep) return std::to_string(value_at(operands.size() - 1));
  if (kind != InstructionKind::Barrier) return std::to_string(instruction.usage.groups_allowed);
  return value_at(1) == 0 ? std::to_string(value_at(0)) : fmt::format("{} {}", value_at(0), value_at(1));
}

}  // namespace

TraceSpelling spell_for_trace(const Instruction& instruction) {
  const Usage& usage = instruction.usage;
  const SpeltRegisters registers =
      instruction.opcode == "TRACE" ? registers_of_usage(usage) : registers_of_operands(instruction);
  TraceSpelling spelling{fmt::format("{} {} {}", counted_registers(registers.results, kMostResultsWritten),
                                     mnemonic_of(instruction),
                                     counted_registers(registers.sources, kMostSourcesWritten))};
  if (usage.kind == InstructionKind::WarpGroupTensor) spelling.operation += usage.commits_group ? " 1" : " 0";
  const bool varies_by_lane = usage.kind == InstructionKind::ConstantLoad && !registers.sources.empty();
  if (usage.kind == InstructionKind::Memory || varies_by_lane) spelling.width = usage.memory.bytes_per_lane;
  spelling.immediates = immediates_of(instruction);
  return spelling;
}

}  // namespace warpsim::accelsim
