#include <array>

#include "isa/opcode.hpp"

namespace warpsim {
namespace {

void refine_bulk_copy(Form& form) {
  const std::vector<std::string>& spaces = form.instruction.modifiers;
  if (!spaces.empty() && spaces[0] == "G") form.usage.memory.action = MemoryAction::Store;
  form.set_width(0, 2);
  form.set_width(1, spaces.size() > 1 && spaces[1] == "G" ? 2 : 1);
}

void refine_global_address(Form& form) {
  if (form.operand_count() > 0) form.set_width(0, 2);
}

/// The first operand has `Before` registers, and then the coordinates.
template <MemoryAction Action, int Before>
void refine_tensor_copy(Form& form) {
  form.usage.memory.action = Action;
  for (const std::string& modifier : form.instruction.modifiers) {
    if (modifier.size() == 2 && modifier[1] == 'D') form.set_width(0, Before + modifier[0] - '0');
  }
  form.set_width(1, 2);
}

constexpr std::array kTmaOpcodes{
    Opcode{"UBLKCP", InstructionKind::Tma, 0, refine_bulk_copy},
    Opcode{"UBLKRED", InstructionKind::Tma, 0, refine_bulk_copy},
    Opcode{"UBLKPF", InstructionKind::Tma, 0, refine_global_address},
    Opcode{"UTMALDG", InstructionKind::Tma, 0, refine_tensor_copy<MemoryAction::Load, 2>},
    Opcode{"UTMASTG", InstructionKind::Tma, 0, refine_tensor_copy<MemoryAction::Store, 1>},
    Opcode{"UTMAREDG", InstructionKind::Tma, 0, refine_tensor_copy<MemoryAction::Store, 1>},
    Opcode{"UTMAPF", InstructionKind::Tma, 0, refine_tensor_copy<MemoryAction::Prefetch, 0>},
    Opcode{"UTMACCTL", InstructionKind::Tma, 0, refine_global_address},
    Opcode{"UTMACMDFLUSH", InstructionKind::BulkCommit},
};

}  // namespace

std::span<const Opcode> tma_opcodes() { return kTmaOpcodes; }

}  // namespace warpsim
