#pragma once

#include "config/sm_config.hpp"
#include "isa/usage.hpp"

namespace warpsim {

/// The kind of arithmetic whose pipe, rate and latency an instruction has on this SM. A chip with few fp64 lanes has no
/// other path for a 64-bit conversion either.
inline Arithmetic arithmetic_on(const SmConfig& sm, const Usage& usage) {
  const bool fp64_is_narrower = sm.arithmetic[Arithmetic::Fp64].lanes < sm.arithmetic[usage.arithmetic].lanes;
  return usage.operand_type == OperandType::Wide && fp64_is_narrower ? Arithmetic::Fp64 : usage.arithmetic;
}

}  // namespace warpsim
