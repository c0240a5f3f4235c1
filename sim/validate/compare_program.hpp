#pragma once

#include "validate/comparison.hpp"

namespace warpsim {

/// Runs the program on the simulated GPU, as 'warpsim exec' does. What goes wrong becomes the result's `fault`.
WorkloadComparison compare_program(const RecordedProgram& recorded, const Recording& recording, const GpuConfig& config,
                                   const PolicyRegistry& policies, const ComparisonOptions& options);

}  // namespace warpsim
