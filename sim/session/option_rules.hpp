#pragma once

#include "runtime/simulation_options.hpp"
#include "support/command_files.hpp"
#include "warpsim/run_options.hpp"

namespace warpsim {

struct GpuConfig;

/// Throws an InputError, in the command line's terms, for options that are out of range or do not go together.
void check_options(const SessionOptions& options, const GpuConfig& gpu);

/// Makes the folder for traces, if they are asked for. `files` must outlive the result.
SimulationOptions simulation_of(const SessionOptions& options, CommandFiles& files);

}  // namespace warpsim
