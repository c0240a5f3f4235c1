#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/results.hpp"
#include "runtime/simulation_options.hpp"
#include "support/command_files.hpp"
#include "warpsim/policy.hpp"

namespace warpsim::program {

struct ProgramRequest {
  /// An executable, or a .cu file to build first.
  std::filesystem::path program;
  std::vector<std::string> arguments;
  std::vector<std::string> compiler_flags;
  /// Asked for each launch, with its number from 0 and its kernel. The others only compute.
  std::function<bool(std::int64_t, std::string_view)> is_timed;
  /// A folder, if the run is to be saved as a workload.
  std::filesystem::path save_workload;
  /// Told of a kernel's fault. The program gets an error code, and goes on.
  std::function<void(std::string_view)> on_fault;
  /// Where the program and its compiler run; empty for the current folder.
  std::filesystem::path directory{};
  /// If given, this file takes its standard output and error, and it has no input.
  std::filesystem::path output{};
  /// Of the same kind, all in the program's sight.
  int gpus = 1;
};

struct ProgramOutcome {
  int exit_status = 0;
  bool called_cuda = false;
  /// Nothing after a kernel's fault.
  std::optional<RunResults> run{};
};

/// Runs a CUDA program to its end on a simulated GPU. Throws InputError for what cannot be simulated. If the program
/// starts and there is no run to report, the earlier outputs in `files` are discarded.
ProgramOutcome run_program(const ProgramRequest& request, const GpuConfig& gpu, const PolicyRegistry& policies,
                           SimulationOptions options, CommandFiles& files);

}  // namespace warpsim::program
