#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/results.hpp"
#include "runtime/simulation_options.hpp"
#include "support/command_files.hpp"
#include "workload/workload_file.hpp"

namespace warpsim {

struct RunOptions : SimulationOptions {
  /// NAME=VALUE, as given to --param.
  std::vector<std::string> parameters{};
  /// Kernels only compute: buffers are right, but launches take no time.
  bool untimed = false;
  /// The folder that gets NAME.npy for each buffer after the last step; empty for none.
  std::filesystem::path dump_buffers{};
  /// Those that RunResults::buffers gets.
  std::vector<std::string> kept_buffers{};
  /// If given, it is told of the workload's files and of the dumps before anything is simulated.
  CommandFiles* files = nullptr;
};

/// Checks the whole workload, simulates it, and compares its buffers with what it expects. A run that was stopped
/// compares and dumps nothing. The caller sets RunResults::textbook. Throws InputError and ProgramFault.
RunResults run_workload(const WorkloadFile& file, const GpuConfig& config, const PolicyRegistry& policies,
                        const RunOptions& options = {});

struct WorkloadProgram {
  std::string kernel;
  /// That of its first launch. A synthetic kernel has one program for each block size.
  LaunchShape shape;
  std::shared_ptr<const Program> program;
};

/// Checks the whole workload and simulates nothing. Returns its programs in the order of their first launches.
std::vector<WorkloadProgram> check_workload(const WorkloadFile& file, const GpuConfig& config,
                                            const std::vector<std::string>& parameters = {});

/// Its synthetic kernels as one CUDA file. Throws an InputError if it launches none.
std::string workload_as_cuda(const WorkloadFile& file, const GpuConfig& config,
                             const std::vector<std::string>& parameters = {});

}  // namespace warpsim
