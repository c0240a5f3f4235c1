#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "runtime/results.hpp"
#include "warpsim/run_options.hpp"

namespace warpsim {

/// --launch, --sm, --from and --to.
std::vector<Option> recording_options();

/// What those and --kernel ask for. Throws InputError.
WarpRecording chosen_recording(const Arguments& arguments, const GpuConfig& gpu);

/// Empty if some were.
std::string why_no_warps_were_recorded(const RunResults& run, const Arguments& arguments);

}  // namespace warpsim
