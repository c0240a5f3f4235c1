#include <array>

#include "isa/opcode.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

void widen_code_addresses(Form& form) {
  for (int& width : form.widths) width = 2;
}

void refine_barrier_result(Form& form) {
  if (form.operand_count() > 1 && form.operand(1).is_predicate()) form.outputs = 2;
}

void refine_register_handover(Form& form) { form.outputs = form.operand(0).is_predicate() ? 1 : 0; }

/// DEPBAR.LE SB0, 0x1, or DEPBAR {2,1}
void refine_counter_wait(Form& form) {
  if (!form.has("LE")) {
    form.usage.kind = InstructionKind::NoOperation;
    form.usage.awaited_counters = static_cast<std::uint8_t>(form.operand(0).value & 0x3f);
    return;
  }
  const std::string& counter = form.operand(0).name;
  if (counter.size() != 3 || !counter.starts_with("SB") || counter[2] < '0' || counter[2] > '5') {
    throw InputError("expected a dependence counter, SB0 to SB5");
  }
  form.usage.counter = static_cast<std::uint8_t>(counter[2] - '0');
  form.usage.groups_allowed = static_cast<std::uint8_t>(form.operand(1).value);
}

constexpr std::array kControlOpcodes{
    Opcode{"BRA", InstructionKind::Branch},
    Opcode{"BRX", InstructionKind::Branch, 0, widen_code_addresses},
    Opcode{"BRXU", InstructionKind::Branch, 0, widen_code_addresses},
    Opcode{"CALL", InstructionKind::Branch, 0, widen_code_addresses},
    Opcode{"RET", InstructionKind::Branch, 0, widen_code_addresses},
    Opcode{"EXIT", InstructionKind::Branch},
    Opcode{"BPT", InstructionKind::Branch},
    Opcode{"BSYNC", InstructionKind::Branch},
    Opcode{"BREAK", InstructionKind::Branch},
    Opcode{"WARPSYNC", InstructionKind::Branch},
    Opcode{"YIELD", InstructionKind::NoOperation},
    Opcode{"BSSY", InstructionKind::NoOperation},
    Opcode{"ENDCOLLECTIVE", InstructionKind::NoOperation},
    Opcode{"BMOV", InstructionKind::SpecialRegister, 1},
    Opcode{"LEPC", InstructionKind::Arithmetic, 1, widen_code_addresses},
    Opcode{"ELECT", InstructionKind::Arithmetic, 2},
    Opcode{"BAR", InstructionKind::Barrier},
    Opcode{"B2R", InstructionKind::SpecialRegister, 1, refine_barrier_result},
    Opcode{"DEPBAR", InstructionKind::CounterWait, 0, refine_counter_wait},
    Opcode{"NANOSLEEP", InstructionKind::Sleep},
    Opcode{"NOP"},
    Opcode{"PMTRIG"},
    Opcode{"PREEXIT"},
    Opcode{"ACQBULK"},
    Opcode{"USETMAXREG", InstructionKind::RegisterHandover, 0, refine_register_handover},
    Opcode{"UCGABAR_ARV", InstructionKind::ClusterArrive},
    Opcode{"UCGABAR_WAIT", InstructionKind::ClusterWait},
};

}  // namespace

std::span<const Opcode> control_opcodes() { return kControlOpcodes; }

}  // namespace warpsim
