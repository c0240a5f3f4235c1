#pragma once

#include <array>

#include "gpu/plan/kernel_plan.hpp"

namespace warpsim {

/// The register banks that an instruction reads: with an empty operand cache, and straight after its predecessor.
std::array<BankReads, 2> plan_bank_reads(const Program& program, Pc pc, const RegisterFileConfig& config);

}  // namespace warpsim
