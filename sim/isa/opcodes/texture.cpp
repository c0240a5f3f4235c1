#include "isa/opcode.hpp"

namespace warpsim {

std::span<const Opcode> texture_opcodes() { return {}; }

}  // namespace warpsim
