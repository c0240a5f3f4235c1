#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/command_files.hpp"
#include "validate/recording.hpp"

namespace warpsim {

struct ProgramMeasureRequest {
  std::vector<ProgramCommand> programs;
  /// Nsight Compute times the kernels, one at a time. Otherwise CUPTI does, as the program runs by itself.
  bool profiled = false;
  /// Only the profiler can empty them.
  bool cold_caches = false;
  /// Likewise. Each launch is then recorded, with its counters.
  bool reads_counters = false;
  int repeats = 5;
  std::function<void(std::string_view)> note{};
  std::function<void(std::string_view)> warn{};
};

/// Runs whole programs on `card`, building .cu files for `architecture`. Throws InputError, and ProgramFault for a
/// program that fails.
Recording measure_programs(const CardDescription& card, const std::string& architecture,
                           const ProgramMeasureRequest& request, CommandFiles& files);

}  // namespace warpsim
