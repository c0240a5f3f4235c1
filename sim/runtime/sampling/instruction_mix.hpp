#pragma once

#include "gpu/launch_statistics.hpp"
#include "runtime/sampling/work_profile.hpp"

namespace warpsim {

/// A short stretch catches too many of some instructions and too few of others. This scales each one's work to how
/// often it should issue, and the memory system's traffic in proportion. Stalls and time stay.
void match_instruction_mix(LaunchStatistics& whole, const Program& program, const Issues& wanted);

}  // namespace warpsim
