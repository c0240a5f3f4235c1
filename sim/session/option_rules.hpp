#pragma once

#include "runtime/simulation_options.hpp"
#include "support/command_files.hpp"
#include "warpsim/run_options.hpp"

namespace warpsim {

struct GpuConfig;

// These throw an InputError, in the command line's terms, for options that are out of range or do not go together.
void require_in_range(std::string_view option, std::int64_t value, std::int64_t minimum, std::int64_t maximum);
void check_options(const SessionOptions& options, const GpuConfig& gpu);

/// Makes the folder for traces, if they are asked for. `files` must outlive the result.
SimulationOptions simulation_of(const SessionOptions& options, CommandFiles& files);

}  // namespace warpsim
